"""From what cmd's hooks print to marks, however the bytes are split."""

import pytest

from termkeep.core.marks import Scanner
from termkeep.core.text import render
from termkeep.host.windows.cmd_marks import CmdMarks


def hook(letter, value=""):
    return f"\x1b]133;{letter};abc;{value}\x1b\\"


PROMPT = "\r\n" + hook("p", "C:\\") + "C:\\>" + hook("r")
START, END = hook("s", 1) + "\r\n", hook("e", '-3;"C:\\a;5%41"') + "\r\n"


@pytest.fixture(params=[1, 7, 10_000])
def translate(request):
    def translate(text, silence=False):
        data, marks, step = text.encode(), CmdMarks(), request.param
        out = b"".join(marks.feed(data[at : at + step]) for at in range(0, len(data), step))
        if silence:
            assert marks.patience
            out += marks.release()
        assert marks.patience is None
        return out, Scanner("abc", 0).feed(out)

    return translate


def test_a_command_has_its_own_output_status_and_directory(translate):
    out, (start, end, *rest) = translate(START + "hi" + END + PROMPT)
    assert (start.number, end.status, end.cwd) == (1, -3, "C:\\a;5%41")
    assert out[start.end : end.start] == b"hi"
    assert [mark.kind for mark in rest] == ["prompt", "prompt", "ready"]


def test_a_prompt_in_front_of_an_echoed_line_is_text(translate):
    out, (start, end, *_) = translate(START + PROMPT + "echo 1\r\n" + END)
    assert render(out[start.end : end.start]) == "\nC:\\>echo 1\n"


@pytest.mark.parametrize("after", ["", "\x1b[?25h", "\x1b]0;title\x1b\\"])
def test_a_prompt_and_then_silence_ends_a_command_with_no_status(translate, after):
    _, marks = translate(START + "^C" + PROMPT + after, silence=True)
    assert [mark.kind for mark in marks] == ["start", "end", "prompt", "ready"]
    assert (marks[1].status, marks[1].cwd) == (None, "C:\\")


def test_a_mark_survives_a_line_break_anywhere(translate):
    for at in range(1, len(END) - 2):
        _, (end, _) = translate(END[:at] + "\r\n" + END[at:])
        assert (end.status, end.cwd) == (-3, "C:\\a;5%41")


def test_the_echo_of_a_secret_is_starred_out(translate):
    out, _ = translate(hook("h") + "set A=é\x1b[K\r\n" + START + "shown")
    assert render(out) == "*******\n\nshown"


def test_other_output_passes_unchanged(translate):
    text = "a\x1b[1mb\x1b]0;title\x07\x1b]8;;link\x1b\\\x1b]133;A\x1b\\\r\n\x1b]9;" + "x" * 9000
    assert translate(text + "\x07")[0] == text.encode() + b"\x07"
