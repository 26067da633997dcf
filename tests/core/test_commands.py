"""What the echo of a typed line gives: its command, and background output that lands in it."""

import pytest
from support.bench import Bench


@pytest.mark.parametrize("pause", [False, True])
@pytest.mark.parametrize(
    ("keys", "echo", "text"),
    [(b"ls", b"job\r\nls", "job\n"), (b"\x1b[200~a\nb\x1b[201~", b"a\r\nb", "")],
)
def test_only_the_echo_is_hidden(tmp_path, keys, echo, text, pause):
    bench = Bench(tmp_path)
    bench.mark("ready")
    bench.terminal.type(keys, "person")
    bench.print(echo)
    if pause:
        bench.clock.advance(1)
    bench.terminal.type(b"\r", "person")
    bench.print(b"\r\n")
    bench.mark("start")
    assert bench.text() == text
    bench.close()


@pytest.mark.parametrize(
    ("keys", "texts"), [(b"\r", []), (b" \x0c\r", []), (b"\x1b[A\x0c\r", ["(edited)"])]
)
def test_a_blank_line_is_no_command_though_its_prompt_is_drawn_again(tmp_path, keys, texts):
    bench = Bench(tmp_path)
    bench.mark("ready")
    bench.terminal.type(keys, "person")
    bench.mark("ready")
    bench.print(b"\r\n")
    bench.mark("end", status=0)
    assert [command.text for command in bench.terminal.history.finished] == texts
    bench.close()
