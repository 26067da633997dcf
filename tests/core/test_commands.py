"""Background output that lands in the echo of a typed line."""

import pytest

from termkeep.core.commands import Shell, StackState
from termkeep.core.marks import Mark
from termkeep.core.shell_stack import ShellStack
from termkeep.store.log import Log
from termkeep.store.transcript import Transcript


@pytest.mark.parametrize("pause", [False, True])
@pytest.mark.parametrize(
    ("keys", "echo", "text"),
    [(b"ls", b"job\r\nls", "job\n"), (b"\x1b[200~a\nb\x1b[201~", b"a\r\nb", "")],
)
def test_only_the_echo_is_hidden(tmp_path, keys, echo, text, pause):
    log = Log(tmp_path / "log", 1 << 20, lambda: (80, 24, b""))
    stack = ShellStack(StackState(), log, lambda command: None)
    stack.launch(Shell(0, "bash", "/", phase="ready"), 0)
    stack.typed(0, "person", keys)
    log.append(echo)
    if pause:
        stack.typing_paused(log.end)
    stack.typed(log.end, "person", b"\r")
    log.append(b"\r\n")
    stack.apply(Mark("start", 0, log.end, log.end))
    assert Transcript(log).excerpt([(0, log.end)], 100).text == text
    log.close()
