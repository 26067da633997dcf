"""`echo hi` through a Python library, in that library's own environment: `libraries.py NAME`.

Each line on stdin asks for one turn, and is answered with its median in milliseconds.
"""

import asyncio
import statistics
import sys
import time


async def termkeep():
    import termkeep

    client = termkeep.Client()

    async def echo():
        reply = client.run("main", "echo hi")
        return reply.output, reply.exit_code

    return echo


async def tui_test():
    from tui_test import TuiTest

    terminal = TuiTest.ephemeral()
    await terminal.open(shell="bash", cols=120, rows=40)

    async def echo():
        await terminal.submit("echo hi")
        await terminal.wait_command()
        return await terminal.get_output(), await terminal.get_exit_code()

    return echo


async def pexpect():
    from pexpect import replwrap

    shell = replwrap.bash()
    shell.child.delaybeforesend = None  # its docs' way to skip a pause of 50 ms

    async def echo():
        *_, output, code = shell.run_command("echo hi; echo $?").split()
        return output, int(code)

    return echo


async def main(name):
    echo = await globals()[name.replace("-", "_")]()
    for _ in sys.stdin:
        times = []
        while sum(times) < 0.2:
            began = time.perf_counter()
            output, code = await echo()
            times.append(time.perf_counter() - began)
            if (output or "").strip() != "hi" or code != 0:
                print(f"output {output!r}, exit code {code}")
                return
        print(statistics.median(times) * 1000, flush=True)


asyncio.run(main(sys.argv[1]))
