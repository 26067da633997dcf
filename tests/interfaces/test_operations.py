"""The same operations, with the same results, through every interface."""

import re

import pytest
from interfaces.drivers import DRIVERS

from termkeep.api.operations import OPERATIONS


def expect(text, status, body=None):
    first, _, rest = text.partition("\n")
    assert status in first, text
    assert body is None or rest == body, text
    return rest


def a_shell_keeps_its_state(call, folder):
    made = call("run", terminal="sh", command="N=né; (exit 3)", cwd=str(folder), env={"V": "a b"})
    expect(made, "sh: exit 3", "")
    again = call("run", terminal="sh", command='printf "%s\\t%s\\n%s " "$N" "$V" "$PWD"')
    expect(again, "sh: exit 0", f"né\ta b\n{folder} ")
    assert "(exit 3)" in expect(call("history", terminal="sh", grep="exit"), "1 commands")


def a_question_is_answered(call, folder):
    asked = call("run", terminal="sh", command="read -p 'Name? ' name; echo \"hi $name\"")
    expect(asked, "waiting for input (line)", "Name? ")
    answered = call("send", terminal="sh", text="Zoë", keys=["Backspace", "text:e", "Enter"])
    assert expect(answered, "exit 0").endswith("hi Zoe\n")


def output_is_unread_once(call, folder):
    slow = "echo one; until [ -e go ]; do sleep 0.02; done; echo two; sleep 600"
    expect(call("run", terminal="sh", command=slow, until="one\n"), "matched", "one\n")
    (folder / "go").touch()
    expect(call("wait", terminals=["sh"], until="two\n"), "matched", "two\n")
    expect(call("wait", terminals=["sh"], timeout=0.01), "timed out", "")
    expect(call("read", terminal="sh", command=-1), "running", "one\ntwo\n")
    expect(call("run", terminal="sh", command="true"), "error: busy")
    expect(call("interrupt", terminal="sh"), "exit 130")


def a_job_has_a_terminal_of_its_own(call, folder):
    expect(call("exec", command="tr a-z A-Z; exit 4", stdin='a\n"b"\\'), "exit 4", 'A\n"B"\\')


def a_program_is_started_seen_and_stopped(call, folder):
    started = call("start", terminal="cat", command="echo up; cat", description="a cat", rows=9)
    expect(started, "waiting for input", "up\n")
    call("resize", terminal="cat", cols=33, rows=7)
    expect(call("screen", terminal="cat"), "screen 33x7; cursor 1,0", "up")
    assert re.search(r"\bcat\b.*input", expect(call("list"), "3 terminals"))
    expect(call("stop", terminals=["cat"], remove=True, force=True), "cat")
    assert "sh" in expect(call("read", terminal="cat"), "error: not_found")


def bad_calls_are_refused(call, folder):
    expect(call("resize", terminal="sh", cols=0, rows=5), "error: invalid_args")
    expect(call("handoff", terminal="nobody", timeout=0), "error: not_found")


SCENARIOS = (
    a_shell_keeps_its_state,
    a_question_is_answered,
    output_is_unread_once,
    a_job_has_a_terminal_of_its_own,
    a_program_is_started_seen_and_stopped,
    bad_calls_are_refused,
)


@pytest.mark.parametrize("interface", DRIVERS)
def test_every_operation(interface, tk, request):
    called = set()
    with DRIVERS[interface](tk, request) as perform:

        def call(name, **arguments):
            called.add(name)
            return perform(name, **arguments)

        for scenario in SCENARIOS:
            scenario(call, tk.project)
    assert called == set(OPERATIONS)
