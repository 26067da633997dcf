"""Which programs are waiting for input, and for what."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor

from support.programs import need
from support.shared import cases

from termkeep.host.features import HAS_PROC

# Without the kernel's word these look just like their opposites.
NEED_PROC = {
    "a prompt on the line above",
    "prompt-like text behind a relay",
    "a question that nobody reads",
    "hot keys behind a label",
    "a thread on stdin while waiting on a timer",
}
OF_THE_FIRST_CASES = ("node", "ssh-keygen", "less", "vim", "script")


def misjudged(tk, chosen):
    def judge(numbered):
        number, case = numbered
        os.mkdir(folder := tk.project / str(number))
        reply = tk.run(str(number), case["command"], cwd=str(folder), timeout=60)
        tk.stop([str(number)], force=True)
        kind = reply.input and reply.input.kind
        wanted = {"any": ("line", "keys")}.get(case["kind"], (case["kind"],))
        right = reply.why == ("input" if case["kind"] else "done") and kind in wanted
        return None if right else (case["name"], reply.why, reply.input, reply.output[-200:])

    # Most of the time goes on programs that sleep.
    with ThreadPoolExecutor(4) as pool:
        return [wrong for wrong in pool.map(judge, enumerate(chosen)) if wrong]


def test_the_reported_cases(tk):
    for program in OF_THE_FIRST_CASES:
        need(program)
    assert misjudged(tk, cases("prompts")) == []


def test_more_real_programs(tk):
    chosen = [case for case in cases("more-prompts") if HAS_PROC or case["name"] not in NEED_PROC]
    if platform.system() != "Linux":
        chosen = [case for case in chosen if not {"apt-get", "script"} & {*case.get("needs", ())}]
    for program in {program for case in chosen for program in case.get("needs", ())}:
        need(program)
    assert misjudged(tk, chosen) == []


def test_the_prompt_and_its_certainty(tk):
    asked = tk.run("main", "echo before; read -p 'Name: ' x").input
    assert (asked.kind, asked.prompt, asked.certain) == ("line", "Name: ", HAS_PROC)
    assert tk.list().terminals[0].state == tk.wait(["main"]).state == "input"


def test_a_guess_never_cuts_short_a_wait_for_a_pattern(tk):
    need("script")
    relayed = "script -qec \"printf 'Continue? '; sleep 1.5; echo went on\" /dev/null"
    assert tk.run("main", relayed, until="went on").why == "match"


def test_a_start_up_file_that_asks(tk):
    (tk.user / ".bashrc").write_text("read -n1 -p 'Update? ' answer\n")
    reply = tk.run("main", "echo hi")
    assert (reply.why, reply.input.prompt) == ("input", "Update? ")
    tk.send("main", "n")
    assert tk.run("main", "echo $answer").output == "n\n"


def test_a_prompt_from_a_session_of_its_own(tk):
    """As under `su -c`."""
    child = "['bash', '-c', 'read -sp Password: word']"
    source = f"import subprocess; subprocess.run({child}, start_new_session=True)"
    reply = tk.run("main", f'python3 -c "{source}"')
    assert (reply.why, reply.input.kind) == ("input", "password")
