"""What is shown of output that does not fit."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.logs import fill, numbered, open_log
from support.streams import APPENDED, REDRAWN

from termkeep.core.selection import Purpose
from termkeep.store.transcript import Background, Transcript

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
CUT = re.compile(r"\[… (?:\d+ [a-z ]+, )?(\d+) bytes omitted; read since=(\d+)\]\n")
NAMES = ["parser", "socket", "index", "render", "cache", "worker", "schema", "token", "queue"]


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    """Makes a transcript of some output, with a hidden prompt between its parts."""

    def make(*parts):
        log = open_log(tmp_path_factory.mktemp("log"))
        log.note_launch(80, 24)
        for number, part in enumerate(parts):
            if number:
                log.hide(log.end)
                fill(log, b"$ ").show(log.end)
            fill(log, part.replace("\n", "\r\n").encode() if isinstance(part, str) else part)
        log.close()
        return Transcript(log)

    return make


def select(transcript, purpose=Purpose.FAILURE, max_bytes=8000, start=0, raw=False, **known):
    ranges, background = [(start, transcript.log.end)], Background(purpose, **known)
    return transcript.excerpt(ranges, max_bytes, raw=raw, final=True, background=background)


def noise(lines, seed=0):
    chance = random.Random(seed)
    paths = ("/".join(chance.choices(NAMES, k=3)) for _ in range(lines))
    return "".join(f"Compiling src/{path}.c for release\n" for path in paths)


def follow(transcript, excerpt, raw=False):
    """The reply with each cut replaced by what reading from its offset gives."""
    shown, *rest = CUT.split(excerpt.text)
    for count, since, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        start, left = int(since), int(count)
        if transcript.log.read(start - 1, start) not in (b"\n", b""):
            before = transcript.excerpt([(0, start)], 1 << 24, raw=raw).text
            shown = shown if before.endswith("\n") else shown.removesuffix("\n")
        end = transcript.log.end
        for low, high in [(start, end)] if raw else transcript.visible([(start, end)]):
            stop, left = min(high, low + left), left - (high - low)
            if left <= 0:
                break
        shown += transcript.page(start, stop, 1 << 24, raw=raw, final=stop == end).text + after
    assert sum(map(int, rest[::3])) == excerpt.omitted
    return shown


LINES = st.sampled_from(
    [
        *(b"a.c:3:1: error: bad \xe6\xbc\xa2", b"\x1b[31mFAILED\x1b[m test_a", b"warning: old"),
        *(b"", b"  at f (node_modules/a.js:1:2)", b"ok 1 - fine", b"10%\r100%", b"exit code 2"),
        *(b"word " * 500, b"\x1b[1m\xc3\xa9\x1b[m" * 1500 + b" error: deep"),
    ]
)
RUNS = st.lists(st.tuples(LINES, st.sampled_from([1, 1, 2, 40])), min_size=1, max_size=12)
OUTPUT = RUNS.map(lambda runs: b"".join((line + b"\r\n") * count for line, count in runs))
SHORT_LINES = LINES.filter(lambda line: len(line) < 100).map(lambda line: (line + b"\r\n") * 9)
BUDGETS = st.sampled_from([60, 100, 200, 1000, 8000, 140_000])


@seeded
@given(OUTPUT, OUTPUT, APPENDED, BUDGETS, st.sampled_from(Purpose), st.booleans())
def test_a_reply_is_within_its_budget_and_its_cuts_give_back_the_whole(
    logged, first, second, last, max_bytes, purpose, raw
):
    transcript = logged(first, second + last)
    whole = select(transcript, max_bytes=1 << 24, raw=raw).text
    excerpt = select(transcript, purpose, max_bytes, raw=raw)
    assert len(excerpt.text.encode()) <= max_bytes
    assert (excerpt.text == whole) == (len(whole.encode()) <= max_bytes)
    assert all(line in whole for line in CUT.sub("", excerpt.text).split("\n"))
    assert follow(transcript, excerpt, raw) == whole


@seeded
@given(
    st.lists(REDRAWN | SHORT_LINES, min_size=2, max_size=8),
    st.integers(60, 600),
    st.sampled_from(Purpose),
)
def test_redrawn_output_is_within_its_budget_and_accounted_for(logged, parts, max_bytes, purpose):
    transcript = logged(b"".join(parts) * 3)
    excerpt = select(transcript, purpose, max_bytes)
    cuts = [(int(since), int(count)) for count, since in CUT.findall(excerpt.text)]
    assert len(excerpt.text.encode()) <= max_bytes
    assert sum(count for _, count in cuts) == excerpt.omitted
    assert [since for since, _ in cuts] == sorted({since for since, _ in cuts})


def test_lines_that_were_erased_are_not_shown_and_cuts_begin_at_lasting_ones(logged):
    lines = [f"step {number} of the {NAMES[number % 9]}" for number in range(3000)]
    lines[1500] = "error: the real one"
    status, erase = "FAIL 1 so far\nrunning\n", "\x1b[1A\x1b[2K" * 2
    transcript = logged(status + "".join(f"{erase}{line}\n{status}" for line in lines) + erase)
    excerpt = select(transcript)
    assert set(CUT.sub("", excerpt.text).splitlines()) <= set(lines)
    assert "error: the real one\n" in excerpt.text
    for before, since in re.findall(r"(.*)\n\[….*since=(\d+)", excerpt.text):
        page = transcript.page(int(since), transcript.log.end, 200).text
        assert page.startswith(lines[lines.index(before) + 1] + "\n")


DIAGNOSTIC = """\
src/cart.c: In function ‘total’:
src/cart.c:26:10: error: ‘net’ undeclared
   26 |   return net + 19;
      |          ^~~
"""


@pytest.mark.parametrize("around", [1500, 150_000])
def test_a_buried_passage_is_whole_and_routine_is_left_out(logged, around):
    filler = noise(1500) * (around // 1500)
    transcript = logged(filler + DIAGNOSTIC + filler + "Stopped.\n")
    text = select(transcript).text
    assert DIAGNOSTIC in text and text.endswith("Stopped.\n") and len(text) < 2500
    everything = [(0, transcript.log.end)]
    assert transcript.failure_line(everything) == DIAGNOSTIC.split("\n")[1]
    assert DIAGNOSTIC in transcript.excerpt(transcript.failure_passages(everything)[:1], 2000).text


def test_an_errors_passage_ends_at_the_warnings_around_it(logged):
    def warnings(numbers):
        return "".join(f"a.c:{n}:7: warning: unused 'x'\n  {n} |   int x;\n" for n in numbers)

    error = "a.c:900:3: error: no tax\n  900 |   return tax;\n"
    text = select(logged(warnings(range(900)) + error + warnings(range(901, 1800)))).text
    assert error in text and text.count("warning") <= 8


def test_an_error_in_a_list_of_warnings_keeps_the_lists_heading(logged):
    def report(name, *more):
        warnings = [f"  {n}:1  warning  Unexpected console statement\n" for n in range(4)]
        return "".join([f"/src/{name}.js\n", *warnings, *more, "\n"])

    others = "".join(report(f"part{n}") for n in range(100))
    failing = report("invoice", "  9:3  error  'tax' is not defined\n")
    assert failing.rstrip() in select(logged(others + failing + others)).text


def test_a_traceback_keeps_its_own_frames_and_message(logged):
    def library(count):
        frame = (
            '  File "/v/lib/site-packages/web/m{0}.py", line {0}, in call_{0}\n    return go()\n'
        )
        return "".join(map(frame.format, range(count)))

    own = [f'  File "shop/{name}.py", line 7, in {name}\n    {name}()\n' for name in NAMES[:3]]
    trace = f"Traceback (most recent call last):\n{library(60).join(own)}KeyError: 'tax'\n"
    text = select(logged(noise(900) + trace + noise(900))).text
    assert all(frame in text for frame in own) and "KeyError: 'tax'\n" in text
    assert len(re.findall(r"\[… \d+ lines of library frames, ", text)) == 2


def test_of_many_failures_some_are_whole_and_the_first_is_among_them(logged):
    failure = "{0}) the {1} adds up, case {0}\n   wanted {0}\n   got nothing from {1}{0}\n\n"
    failures = [failure.format(number, NAMES[number % 9]) for number in range(1, 900)]
    text = select(logged("".join(failures) + "899 failing\n")).text
    assert failures[0] in text and text.endswith("899 failing\n")


@pytest.mark.parametrize("purpose", [Purpose.FAILURE, Purpose.SUCCESS, Purpose.UNKNOWN])
@pytest.mark.parametrize(("line", "name"), [("y\n", "similar"), ("\n", "blank")])
def test_a_run_is_folded_with_its_count(logged, purpose, line, name):
    text = select(logged("start\n" + line * 100_000 + "end\n"), purpose).text
    run = f"((?:{line})*)"
    found = re.fullmatch(rf"start\n{run}\[… (\d+) {name} lines, .*\n{run}end\n", text)
    assert (found[1] + found[3]).count("\n") + int(found[2]) == 100_000
    assert len(text) < 300


def test_a_flood_of_one_error_hides_no_other(logged):
    flood = "".join(f"ERROR: attempt {number} failed\n" for number in range(9000))
    text = select(logged(flood + "fatal: the key has expired\n" + flood)).text
    assert "fatal: the key has expired\n" in text and "ERROR: attempt 0 failed\n" in text


def test_red_is_enough(logged):
    output = noise(2000) + "\x1b[31mthe schema is\nout of date\x1b[0m\n" + noise(2000)
    assert "the schema is\nout of date\n" in select(logged(output)).text


def test_a_long_line_keeps_the_part_with_its_error(logged):
    text = select(logged("x " * 90_000 + "error: no tax " + "y " * 90_000), max_bytes=2000).text
    assert "x error: no tax y" in text


def test_a_success_is_its_start_its_warnings_and_its_end_in_a_third(logged):
    warnings = [f"npm warn deprecated {name}@1.0.0: use new {name}\n" for name in NAMES]
    output = "".join(noise(200) + warning for warning in warnings) + noise(200)
    text = select(logged(f"v1.2\n{output}done\n"), Purpose.SUCCESS).text
    assert text.startswith("v1.2\n") and text.endswith("done\n")
    assert all(warning in text for warning in warnings)
    assert len(text.encode()) <= 8000 // 3


@pytest.mark.parametrize(
    ("start", "purpose"), [("", Purpose.PAGE), ("diff --git a/a b/a\n", Purpose.SUCCESS)]
)
def test_a_document_is_a_first_page_with_the_way_to_the_next(logged, start, purpose):
    document = start + noise(900) + "error: only quoted\n" + noise(900)
    transcript = logged(document)
    head, _, since, tail = CUT.split(select(transcript, purpose).text)
    assert len(head) > 6000 and document.endswith(tail)
    assert document.startswith(head + transcript.page(int(since), transcript.log.end, 8000).text)


@pytest.mark.parametrize("max_bytes", [8000, 300_000])
def test_output_of_unknown_purpose_fills_the_budget_from_both_ends(logged, max_bytes):
    data = numbered(90_000).replace(b"line 40000\r", b"FAILED test_x\r")
    text = select(logged(data), Purpose.UNKNOWN, max_bytes).text
    assert text.startswith("line 0\nline 1\n") and text.endswith("line 89998\nline 89999\n")
    assert "FAILED test_x\n" in text and 0.7 * max_bytes < len(text) <= max_bytes


def test_errors_that_a_passing_run_printed_too_give_way(logged):
    alarms = [f"Error: the {a} has no {b}\n{noise(9)}" for a in NAMES for b in NAMES]
    cause = "the tax table could not be read\n"
    transcript = logged("".join(alarms), cause + "".join(alarms))
    (passed, failed) = transcript.visible([(0, transcript.log.end)])
    assert "could not" not in transcript.failure_line([failed])
    background = Background(Purpose.FAILURE, passed=[passed])
    assert transcript.failure_line([failed], background) == cause.strip()
    assert cause in select(transcript, max_bytes=1000, start=failed[0], passed=[passed]).text


def test_a_cause_is_still_shown_when_the_command_is_run_again(logged):
    output = noise(300) + DIAGNOSTIC + noise(300)
    transcript = logged(output, output)
    first, second = transcript.visible([(0, transcript.log.end)])
    assert DIAGNOSTIC in select(transcript, start=second[0], earlier=[first]).text


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            "a.c:1:2: error: one\na.c:5:2: error: two\nmake: *** [a] Error 1\n",
            "a.c:1:2: error: one",
        ),
        ('Traceback (most recent call last):\n  File "a", line 1\nKeyError: 3\n', "KeyError: 3"),
        ("LOG:  starting\nFATAL:  lock file exists\nHINT:  Is it up?\n", "FATAL: lock file exists"),
        ("thread 'm' panicked at a.rs:1:2:\nno tax\n", "thread 'm' panicked at a.rs:1:2: no tax"),
        ("--- FAIL: TestTax (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n", "--- FAIL: TestTax (0.00s)"),
        ("  ● the cart adds up\n\nTests: 1 failed, 2 total\n", "● the cart adds up"),
        ("starting\nusage: serve PORT\n\n", "usage: serve PORT"),
        ("", ""),
    ],
)
def test_the_line_that_best_explains_a_failure(logged, output, line):
    transcript = logged(output)
    assert transcript.failure_line([(0, transcript.log.end)]) == line


def test_logged_errors_are_each_found_once_wherever_the_output_is_split(logged):
    trace = 'Traceback (most recent call last):\n  File "a", line 1\nOops: 3\n'
    transcript = logged(f"ERROR: one\nok\n{trace}FATAL: two\n")
    for split in range(transcript.log.end):
        first, offset = transcript.logged_errors(0, split)
        rest, end = transcript.logged_errors(offset, transcript.log.end)
        assert [error.text for error in first + rest] == ["ERROR: one", "Oops: 3", "FATAL: two"]
        assert end == transcript.log.end
