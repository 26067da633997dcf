"""What ends a wait: `settle`, `until_done`, a REPL's own prompt, and text that only moved."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.programs import need
from support.sshd import sshd  # noqa: F401

from termkeep.api.errors import Busy, InvalidArgs
from termkeep.daemon import timing
from termkeep.host.features import HAS_PROC

LONG = 60  # a timeout that a right answer never needs
CHAT = """
import asyncio
from textual.app import App
from textual.widgets import Input, RichLog

class Chat(App):
    CSS = "RichLog { height: 1fr; }"

    def compose(self):
        yield RichLog()
        yield Input(placeholder="Ask")

    def on_mount(self):
        self.query_one(Input).focus()

    def on_input_submitted(self, event):
        event.input.clear()
        self.query_one(RichLog).write(f"You: {event.value}")
        self.run_worker(self.answer(event.value))

    async def answer(self, question):
        await asyncio.sleep(0.5)
        for number in range(60):
            self.query_one(RichLog).write(f"{question} line {number}")
            await asyncio.sleep(0.005)
        self.query_one(RichLog).write("END")

Chat().run()
"""
# As Ink does, it wipes its live area and prints it again for every change.
INLINE_CHAT = """
import sys, time, tty
tty.setcbreak(0)
lines, drawn = [], 0

def draw():
    global drawn
    print("\\x1b[A\\x1b[2K" * drawn + "\\n".join([*lines, "ask"]), flush=True)
    drawn = len(lines) + 1

draw()
for question in sys.stdin:
    for line in (f"{question.strip()} a", f"{question.strip()} b", "END"):
        lines.append(line)
        draw()
        time.sleep(0.1)
"""


def release(fifo):
    with open(fifo, "w") as file:
        file.write("\n")


def later(action):
    """A line for Python's REPL, which does this after the prompt has come back."""
    return f"import threading; threading.Timer(0.5, lambda: {action}).start()"


@pytest.mark.parametrize("condition", [{"quiet": 3}, {"until": "late\n"}])
def test_a_condition_outranks_nodes_prompt(tk, condition):
    tk.run("main", need("node"))
    reply = tk.send("main", 'void setTimeout(() => console.log("late"), 500)', **condition)
    assert reply.why == ("quiet" if "quiet" in condition else "match")
    assert "late" in reply.output


def test_each_condition_outranks_pythons_prompt(tk):
    tk.run("main", "python3 -q")
    reply = tk.send("main", later("print(6 * 7)"), settle=0.1, timeout=LONG)
    assert (reply.why, "42" in reply.output) == ("quiet", True)
    tk.send("main", "import socket; kept = []")
    opens = later("kept.append(socket.create_server(('127.0.0.1', 0)))")
    assert tk.send("main", opens, port=0, timeout=LONG).why == "port"
    tk.send("main", later("print(6 * 8)"), timeout=0)
    assert tk.another("other").wait(["main"], until="48", timeout=LONG).why == "match"


def test_a_prompt_that_counts_is_still_the_same_one(tk):
    tk.run("main", f"IPYTHONDIR=$PWD {need('ipython')} --no-banner", timeout=LONG)
    assert tk.send("main", later("print(6 * 7)"), until="42", timeout=LONG).why == "match"


@pytest.mark.parametrize(
    ("line", "prompt"), [("input('Name? ')", "Name? "), ("breakpoint()", "(Pdb) ")]
)
def test_another_question_ends_the_wait_if_it_is_certain(tk, line, prompt):
    tk.run("main", "python3 -q")
    reply = tk.send("main", line, until="never", timeout=LONG if HAS_PROC else 1)
    assert reply.why == ("input" if HAS_PROC else "timeout")
    if HAS_PROC:
        assert reply.input.prompt == prompt


def test_a_password_prompt_that_comes_back_ends_the_wait(tk):
    tk.run("main", "while :; do read -sp 'Password: ' word; echo; done")
    reply = tk.send("main", "wrong", until="welcome", timeout=LONG if HAS_PROC else 1)
    assert reply.why == ("input" if HAS_PROC else "timeout")


def test_a_condition_outranks_an_editor(tk):
    tk.run("main", f"{need('vim')} -u NONE -i NONE -n")
    late = ":call timer_start(4000, {-> setline(1, 6 * 7)})"
    reply = tk.send("main", late, until="^42$", timeout=LONG)
    assert (reply.why, reply.screen[:2]) == ("match", "42")
    assert tk.send("main", "Atyped", enter=False, settle=0.05, timeout=LONG).why == "quiet"


def test_settle_awaits_a_watchers_next_run(tk):
    os.mkfifo("edit")
    tk.start("watch", "echo watching; while read x; do echo 1 passed; done <>edit", until="ing\n")
    assert tk.wait(["watch"], settle=0.05, timeout=0.3).why == "timeout"
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(tk.wait, ["watch"], settle=0.2, timeout=LONG)
        release("edit")
        assert (waiting.result().why, waiting.result().output) == ("quiet", "1 passed\n")
    # A run that is over before the call counts too.
    release("edit")
    tk.read("watch", peek=True, timeout=LONG)
    assert tk.wait(settle=0.2, timeout=LONG).output == "1 passed\n"


def test_settle_awaits_a_chat_programs_answer(tk):
    chat = "import time\nwhile input('You: '): time.sleep(.5); print('Bot: hello')"
    tk.start("chat", sys.executable, args=["-c", chat])
    for _ in range(2):
        reply = tk.send("chat", "hi", settle=0.2, timeout=LONG)
        assert reply.why == "quiet"
        assert reply.output.startswith("Bot: hello\n")


def test_a_textual_chat_is_asked_again_and_again(tk):
    (tk.project / "chat.py").write_text(CHAT)
    tk.start("chat", "python3 chat.py", until="Ask", timeout=LONG)
    for question in ("first", "second"):
        reply = tk.send("chat", question, until="END", timeout=LONG)
        assert (reply.why, f"{question} line 59" in reply.screen) == ("match", True)
    # What was typed may be part of the pattern, and a `wait` knows what its reader has seen.
    reply = tk.send("chat", "third", until="You: third|third line", timeout=LONG)
    assert reply.why == "match"
    if "third line 59" not in reply.screen:
        assert "third line 59" in tk.wait(["chat"], until="END", timeout=LONG).screen
    # Its cursor blinks for ever, and its echo comes long before its answer.
    reply = tk.send("chat", "fourth", settle=2, timeout=LONG)
    assert (reply.why, "fourth line" in reply.screen) == ("quiet", True)


def test_until_skips_what_an_inline_program_prints_again(tk):
    (tk.project / "chat.py").write_text(INLINE_CHAT)
    tk.start("chat", "python3 chat.py", until="ask")
    for question in ("one", "two", "three"):
        assert tk.send("chat", question, until="END", timeout=LONG).why == "match"
        assert f"{question} b\nEND" in tk.screen("chat").text


def test_until_sees_the_same_words_after_a_clear(tk):
    os.mkfifo("edit")
    run = r"printf '\033[H\033[2J0 errors\n'"
    tk.start("watch", f"{run}; while read x; do {run}; done <>edit", until="0 errors\n")
    release("edit")
    assert tk.wait(["watch"], until="0 errors", timeout=LONG).why == "match"


def test_until_done_lets_a_question_run_out(tk):
    asks = "read -t 0.5 -p 'Continue? ' a; echo went on"
    assert tk.run("main", asks, until_done=True, timeout=LONG).why == "done"
    assert tk.exec(asks, until_done=True, timeout=LONG).why == "exit"
    tk.run("main", f"read -p 'First? ' a; {asks}")
    assert tk.send("main", "y", until_done=True, timeout=LONG).why == "done"
    tk.run("main", asks, timeout=0)
    assert tk.wait(["main"], until_done=True, until="Continue", timeout=LONG).why == "done"
    reply = tk.run("main", "read -p 'Never? ' a", until_done=True, timeout=0.5)
    assert reply.why == "timeout"
    done = tk.cli("exec", "--until-done", asks)
    assert (done.returncode, done.stdout.endswith("went on\n")) == (0, True)


def test_a_second_wait_goes_on_until_something_changes(tk):
    os.mkfifo("go")
    # The shell asks until a child of its own says that time is up.
    asks = "trap 'exit 3' USR1; (cat go >/dev/null; kill -USR1 $$) & printf 'Continue? '; read a"
    assert tk.start("main", "sh", args=["-c", asks], until="Continue").why == "match"
    while not tk.read("main", timeout=0.1).input:
        pass
    reply = tk.wait(["main"], timeout=0.3)
    assert (reply.why, reply.state) == ("timeout", "input")
    assert tk.another("other").wait(["main"]).why == "input"
    release("go")
    assert tk.wait(["main"], timeout=LONG).exit_code == 3


def test_a_timed_question_takes_one_more_call(tk):
    reply = tk.run("main", "read -t 2 -p 'Continue? ' a; echo went on")
    if reply.why == "input":  # unless the machine was too slow to see it
        reply = tk.wait(["main"], timeout=LONG)
    assert (reply.why, reply.output.endswith("went on\n")) == ("done", True)


def test_the_same_question_asked_anew_is_news(tk):
    tk.run("main", "while :; do read -p 'Again? ' a; done")
    tk.another("other").send("main", "y", timeout=0)
    assert tk.wait(["main"]).why == "input"
    tk.start("asks", "read -p 'Again? ' a")
    tk.start("asks", replace=True, timeout=0)
    assert tk.wait(["asks"], timeout=5).state == "input"


def test_a_wait_over_ssh_blocks_after_a_wrong_guess(tk, sshd):  # noqa: F811
    os.mkfifo("go")
    tk.run("main", f"{sshd.command} -t")
    work = f"cat {tk.project}/go"
    assert tk.run("main", f"printf 'Migrating: '; {work}", timeout=0.6).why == "timeout"
    release("go")
    assert tk.wait(["main"]).why == "done"
    assert tk.run("main", f"printf 'Schema: '; {work}").input.certain is False
    assert [tk.wait(["main"], timeout=0.1).why for _ in range(3)] == ["timeout"] * 3
    with pytest.raises(Busy, match="is probably waiting"):
        tk.run("main", "true")
    release("go")
    assert tk.wait(["main"]).why == "done"


def test_a_port_behind_ssh_is_refused_at_once(tk, sshd):  # noqa: F811
    serves = f"{sys.executable} -u -m http.server -b 127.0.0.1 0"
    tk.run("main", f"{sshd.command} -t")
    with pytest.raises(InvalidArgs, match="behind ssh cannot be seen here") as refusal:
        tk.run("main", serves, port=0)
    assert "`until`" in refusal.value.hint
    assert tk.run("main", serves, port=0, until="Serving", timeout=LONG).why == "match"
    with pytest.raises(InvalidArgs, match="cannot be seen here"):
        tk.wait(["main"], port=0)
    # The ssh of a plain command may yet forward a port, or end and make way for a local server.
    tk.start("far", f"{sshd.command} -t {serves}", until="Serving", timeout=LONG)
    assert "use until" in tk.wait(["far"], port=0, timeout=0.1).notes[0]


def test_a_port_behind_a_local_relay_is_seen(tk):
    assert tk.run("main", f"{need('script')} -qc bash /dev/null").why == "shell"
    serves = f"{sys.executable} -m http.server -b 127.0.0.1 0"
    assert tk.run("main", serves, port=0, timeout=LONG).why == "port"


def test_start_counts_its_quiet_from_the_first_output(tk):
    # Before it says anything it sets the title, which is no output to a reader.
    reply = tk.start("slow", r"printf '\033]0;slow\007'; sleep 1.5; echo loaded; sleep 100")
    assert (reply.why, reply.output) == ("quiet", "loaded\n")
    (tk.project / "site_settings.py").write_text("DEBUG = True; SECRET_KEY = 'x'")
    reply = tk.start("django", "python3 -m django runserver --settings site_settings 127.0.0.1:0")
    assert "system checks" in reply.output or reply.seconds >= timing.FIRST_OUTPUT


def test_a_condition_on_several_terminals_ignores_other_ports(tk):
    os.mkfifo("a"), os.mkfifo("b")
    serves = "import socket, time; s = socket.create_server(('127.0.0.1', 0)); time.sleep(99)"
    tk.start("a", f'cat a; python3 -c "{serves}"', timeout=0)
    tk.start("b", "cat b; echo BUILD OK; cat b; exit 2", timeout=0)
    release("a")
    tk.another("other").wait(["a"], port=0, timeout=LONG)
    assert tk.wait(["a", "b"], until="BUILD OK", timeout=0.2).why == "timeout"
    release("b")
    reply = tk.wait(["a", "b"], until="BUILD OK")
    assert (reply.terminal, reply.why) == ("b", "match")
    release("b")
    reply = tk.wait(["a", "b"], until="BUILD OK")
    assert (reply.terminal, reply.exit_code) == ("b", 2)


def test_a_match_at_the_cursor_of_a_full_screen_goes_before_its_question(tk):
    program = r"printf '\e[?1049h'; read -p 'Name? '; read -sp 'Password: '"
    tk.run("main", program)
    assert tk.send("main", "Ada", until="Password", timeout=LONG).why == "match"
