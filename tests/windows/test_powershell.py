"""Exit codes in PowerShell 7, which also acts out what differs in Windows PowerShell 5.1."""

import pytest
from support.programs import need

# What 5.1 does when a program writes to a redirected stderr.
STDERR = "Write-Error progress -ErrorId NativeCommandError"


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")


@pytest.mark.parametrize("code", [0, 3])
def test_redirected_stderr_leaves_a_programs_code_alone(tk, code):
    command = f"sh -c 'exit {code}'; {STDERR}"
    tk.start("main", shell=need("pwsh"))
    assert tk.run("main", command).exit_code == code
    assert tk.start("once", command, shell=need("pwsh"), quiet=60).exit_code == code


def test_a_failure_does_not_get_an_earlier_programs_code(tk):
    (tk.project / "broken").write_text("#!/no/such/interpreter\n")
    (tk.project / "broken").chmod(0o700)
    tk.start("main", shell=need("pwsh"))
    for command, code in [
        ("sh -c 'exit 3'", 3),
        ("./broken", 1),
        ("Write-Error no", 1),
        ("Write-Error no; sh -c 'exit 4'", 4),
    ]:
        assert tk.run("main", command).exit_code == code, command
