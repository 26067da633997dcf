"""A terminal's output on disk."""

import json
import random
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.logs import fill, numbered, open_log

from termkeep.store.log import Resize
from termkeep.store.log.files import MAX_OPEN_FILES


def on_disk(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def test_everything_is_there_after_a_crash(tmp_path):
    data = numbered(50_000)
    log = fill(open_log(tmp_path / "log", 1 << 20), data, 4000)
    log.hide(len(data) - 5)
    log.note_gap()
    reopened = open_log(tmp_path / "log", 1 << 20)
    assert len(list((tmp_path / "log").glob("*.output"))) > 3
    for each in (log, reopened):
        assert (each.start, each.end, each.size) == (0, len(data), on_disk(tmp_path / "log"))
        assert each.read(0, each.end + 10) == data
        assert each.read(100_000, 400_000) == data[100_000:400_000]
        assert each.gaps(0, each.end) == [len(data)]
        assert each.spans.visible(0, each.end) == [(0, len(data) - 5)]


def test_files_are_private(tmp_path):
    fill(open_log(tmp_path / "log"), b"x").hide(1)
    assert (tmp_path / "log").stat().st_mode & 0o777 == 0o700
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "log").iterdir()] == [0o600] * 4


def test_reads_the_documented_format(tmp_path):
    def records(*events):
        return b"".join(struct.pack("<QdHHB3x", at, 1e9, *rest) for at, *rest in events)

    files = {
        "output": b"$ ls\r\na\r\n",
        "screen": b"before",
        "events": records((100, 80, 24, 1), (100, 0, 0, 2), (102, 0, 0, 3), (106, 90, 30, 4)),
        "spans": records((95, 0, 0, 6), (106, 0, 0, 7), (109, 0, 0, 8)),
    }
    for suffix, content in files.items():
        (tmp_path / f"00000000000000000100.{suffix}").write_bytes(content)
    log = open_log(tmp_path)
    assert list(log.replay()) == [(80, 24), b"before", b"$ ls\r\n", (90, 30), b"a\r\n"]
    assert (log.spans.visible(100, 109), log.gaps(0, 109)) == ([(106, 109)], [109])


def test_the_limit_drops_the_oldest_and_keeps_what_is_hidden_so(tmp_path):
    data = numbered(50_000)
    log = open_log(tmp_path, 100_000)
    log.hide(0)
    fill(log, data, 1000)
    for each in (log, open_log(tmp_path, 100_000)):
        assert 75_000 < each.size == on_disk(tmp_path) <= 100_000
        assert each.read(0, each.end) == data[each.start :]
        assert each.spans.visible(each.start, each.end) == []


def test_the_end_survives_dropping_everything(tmp_path):
    log = fill(open_log(tmp_path, 100_000), numbered(5000), 1000)
    end, size, freed = log.end, log.size, 0
    while log.oldest_time != float("inf"):
        freed += log.drop_oldest()
    assert (freed, log.drop_oldest(), on_disk(tmp_path)) == (size, 0, 0)
    log = open_log(tmp_path)
    assert (log.start, log.end, list(log.replay())) == (end, end, [])
    log.append(b"more")
    assert open_log(tmp_path).kept(0, end + 4) == [(end, end + 4)]


def test_repeats_and_replays_of_hiding_change_nothing(tmp_path):
    fill(open_log(tmp_path), b"x" * 50)
    for _ in range(2):
        log = open_log(tmp_path)
        for note, offset in [("show", 2), ("hide", 10), ("hide", 12), ("show", 20), ("hide", 30)]:
            getattr(log, note)(offset)
        assert log.spans.visible(0, 50) == [(0, 10), (20, 30)]


def test_replay_starts_at_the_latest_launch(tmp_path):
    log = open_log(tmp_path)
    assert list(log.replay()) == []
    log.note_launch(80, 24)
    log.append(b"old")
    log.note_resize(10, 10)
    log.note_launch(100, 30)
    log.append(b"a")
    log.note_resize(90, 20)
    log.append(b"b")
    assert list(open_log(tmp_path).replay()) == [Resize(100, 30), b"a", Resize(90, 20), b"b"]


def test_a_segment_begins_between_sequences_and_characters(tmp_path):
    unit = "\x1b[38;5;100m漢".encode()
    log = fill(open_log(tmp_path, 1 << 16), unit * 3000, 5)
    starts = [int(path.stem) for path in tmp_path.glob("*.output")]
    assert len(starts) > 3
    assert {start % len(unit) for start in starts} <= {0, len(unit) - 3}
    size, snapshot, *output = log.replay()
    assert (size, snapshot) == ((80, 24), b"<screen at %d>" % max(starts))
    assert b"".join(output) == (unit * 3000)[max(starts) :]


@pytest.mark.parametrize("seed", range(30))
def test_a_torn_last_write_is_survived(tmp_path, seed):
    chance, data = random.Random(seed), numbered(2000)
    log = open_log(tmp_path, 1 << 16)
    for start in range(0, len(data), 100):
        log.append(data[start : start + 100])
        log.hide(start + 10)
        log.show(start + 20)
    log.close()
    last = max(tmp_path.glob("*.output"))
    for path in tmp_path.glob(f"{last.stem}.*"):
        content = path.read_bytes()
        if chance.random() < 0.1:
            path.unlink()
        else:
            path.write_bytes(content[: chance.randrange(len(content) + 1)])
    log = open_log(tmp_path, 1 << 16)
    end = log.end
    assert end >= int(last.stem)
    log.show(end)
    log.append(b"prompt new")
    log.hide(end)
    log.show(end + 7)
    log.note_resize(50, 5)
    log = open_log(tmp_path, 1 << 16)
    assert log.read(0, log.end) == data[:end] + b"prompt new"
    assert log.spans.visible(end, log.end) == [(end + 7, end + 10)]
    replayed = list(log.replay())
    assert isinstance(replayed[0], Resize)
    assert replayed[-1] == Resize(50, 5)
    assert log.size == on_disk(tmp_path)


FULL_DISK = """
import json, resource, shutil, sys
from pathlib import Path
from termkeep.store.log import Log
from termkeep.store.transcript import Transcript

def room(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

def reopened():
    return Log(Path(sys.argv[1]), 1 << 30, lambda: (80, 24, b"screen"))

log = reopened()
log.append(b"before\\n")
room(10)
log.hide(7)
for _ in range(int(sys.argv[2])):
    log.append(b"x" * 999 + b"\\n")
log.show(log.end)
log.note_input()
log.append(b"recent\\n")
during = Transcript(log).excerpt([(0, log.end)], 100)
room(resource.RLIM_INFINITY)
end_during = Log(Path(shutil.copytree(sys.argv[1], sys.argv[1] + "-copy")), 1 << 30, None).end
log.append(b"after\\n")
log = reopened()
after = Transcript(log).excerpt([(0, log.end)], 100)
print(json.dumps([during.text, during.dropped, end_during, after.text, after.dropped]))
"""


def with_a_full_disk(folder, kilobytes):
    command = [sys.executable, "-B", "-c", FULL_DISK, folder / "log", str(kilobytes)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def test_a_disk_that_is_briefly_full_loses_nothing(tmp_path):
    expected = ["before\nrecent\n", 0, 5014, "before\nrecent\nafter\n", 0]
    assert with_a_full_disk(tmp_path, 5) == expected


def test_a_full_disk_drops_output_says_so_and_resumes(tmp_path):
    during, dropped_during, end, after, dropped = with_a_full_disk(tmp_path, 1000)
    assert (during, end) == ("before\nrecent\n", 1_000_014)
    assert 0 < dropped_during < dropped == 1_000_004
    assert after == "before\nafter\n"


def test_many_logs_share_few_descriptors_and_delete_leaves_nothing(tmp_path):
    def descriptors():
        return sum(file.path.startswith(str(tmp_path)) for file in psutil.Process().open_files())

    logs = [fill(open_log(tmp_path / str(number)), b"a") for number in range(100)]
    for log in logs:
        log.append(b"b")
    assert 0 < descriptors() <= MAX_OPEN_FILES
    assert open_log(tmp_path / "0").read(0, 2) == b"ab"
    for log in logs:
        log.delete()
        log.append(b"late")
    assert (descriptors(), list(tmp_path.iterdir())) == (0, [])


def test_reading_while_another_thread_appends_and_trims(tmp_path):
    data = numbered(200_000)
    log = open_log(tmp_path, 200_000)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(fill, log, data, 1000)
        while not writing.done():
            end = log.end
            assert data[:end].endswith(log.read(0, end))
    assert writing.result().end == len(data)
