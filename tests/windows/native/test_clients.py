"""Every way in, and terminals that outlive their clients and daemons."""

import asyncio
import urllib.request

import psutil
from support.harness import TERMKEEP, wait_gone
from support.mcp_client import agent

from termkeep.host.windows import address, pipes, security


def test_a_terminal_outlives_the_mcp_client_that_started_the_daemon(tk):
    """It comes first, when no daemon runs yet."""

    async def first():
        async with agent() as call:
            status, _ = await call("run", terminal="dev", command="set KEPT=yes&cmd /c exit 7")
            assert "exit 7" in status
            status, _ = await call("run", terminal="py", command="python -q")
            assert "waiting for input" in status
            loop = "exec('x = 41; print(8 * 8)\\nwhile 1: pass')"
            await call("send", terminal="py", text=loop, until="^64$")
            assert "KeyboardInterrupt" in (await call("interrupt", terminal="py"))[1]

    async def second():
        async with agent() as call:
            assert (await call("run", terminal="dev", command="echo %KEPT%"))[1].strip() == "yes"
            assert "42" in (await call("send", terminal="py", text="x + 1", until="42"))[1]
            shell = psutil.Process(tk.read("py", peek=True).pid)
            tree = [shell, *shell.children(recursive=True)]
            await call("stop", terminals=["py"])
            assert len(tree) > 1 and wait_gone(tree)

    assert not address.is_locked(str(tk.home))
    asyncio.run(first())
    asyncio.run(second())


def test_the_cli_finds_a_terminal_after_a_restart_and_a_crash(tk):
    done = tk.cli("run", "main", "set KEPT=yes&echo hi&cmd /c exit 7")
    assert (done.stdout, done.returncode) == ("hi\n", 7)
    before = tk.status()
    assert tk.cli("daemon", "restart").returncode == 0
    assert tk.cli("run", "main", "echo %KEPT%").stdout == "yes\n"
    assert tk.cli_json("run", "main", "python -q")["why"] == "input"
    tk.kill_daemon()
    assert "42" in tk.cli("send", "main", "6 * 7", "--until", "42").stdout
    tk.cli("send", "main", "raise SystemExit(9)")
    assert tk.history("main").commands[-1].exit_code == 9
    after = tk.status()
    assert after["keeper_pid"] == before["keeper_pid"] and after["pid"] != before["pid"]


def test_attach_shows_a_terminal_and_types_into_it(tk):
    tk.run("main", "echo shown-before")
    tk.start("person", TERMKEEP, args=["attach", "main"], cols=200, timeout=0)
    tk.wait(["person"], until="shown-before")
    tk.send("person", "set TYPED=yes", until="TYPED")
    assert tk.send("person", keys=["C-]"], until="never").exit_code == 0
    assert tk.run("main", "echo %TYPED%").output == "yes\n"


def test_the_dashboard_is_served(tk):
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    link = tk.cli_json("web")["url"]
    assert b"termkeep" in urllib.request.build_opener(*handlers).open(link).read()


def test_the_pipe_is_for_this_user_alone(tk):
    import win32security

    tk.status()
    pipe = pipes.dial(address.published(str(tk.home)), overlapped=False)
    kind, wanted = win32security.SE_KERNEL_OBJECT, win32security.DACL_SECURITY_INFORMATION
    rules = win32security.GetSecurityInfo(pipe, kind, wanted).GetSecurityDescriptorDacl()
    users = [rules.GetAce(number)[2] for number in range(rules.GetAceCount())]
    assert list(map(win32security.ConvertSidToStringSid, users)) == [security.identity()[0]]


def test_the_keepers_death_ends_every_program(tk):
    shell = psutil.Process(tk.run("main", "echo").pid)
    status = tk.status()
    daemon = psutil.Process(status["pid"])
    psutil.Process(status["keeper_pid"]).kill()
    assert wait_gone([shell, daemon])
