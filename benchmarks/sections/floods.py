"""A command that prints as fast as it can, from the request to the reply."""

from benchmarks import inputs
from benchmarks.peers import Termkeep
from benchmarks.peers.bare import BarePty
from benchmarks.peers.tmux import Tmux
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, milliseconds, take_turns
from benchmarks.sandbox import Sandbox

BARE = "bare PTY"


def measure(random):
    with Sandbox() as sandbox:
        agent = Termkeep(sandbox)
        agent.open_shell()
        ways = {
            OURS: lambda command: agent.run(command)[0],
            BARE: BarePty(sandbox).run,
            "tmux": Tmux(sandbox).run,
        }
        sandbox.cap_memory()

        def flood(command, printed):
            (sandbox.home / "log").write_text(printed)
            last_line = printed[-100:].splitlines()[-1]

            def rate(run):
                took = milliseconds(lambda: check(last_line in (end := run(command)), end))
                return len(printed) / took / 1000

            trials = {name: lambda run=run: rate(run) for name, run in ways.items()}
            figures = take_turns(trials, rounds=9, turn=0.2, warm_up=False)
            kept = sandbox.cli("export", "main", "--command", "-1")
            if kept != inputs.uncoloured(printed):
                figures[OURS] = f"kept {len(kept)} characters that differ from those printed"
            return figures

        plain = flood("cat log", inputs.text(random, inputs.log_line, 50))
        yield Row("`cat` of a 50 MB log", "MB/s", plain, 0.8, against=[BARE])
        numbers = flood("seq 3000000", "".join(f"{n}\n" for n in range(1, 3_000_001)))
        yield Row("`seq 3000000`", "MB/s", numbers, 0.8, against=[BARE])
        coloured = flood("cat log", inputs.text(random, inputs.build_line, 20))
        yield Row("Coloured build log, 20 MB", "MB/s", coloured, 0.8, against=[BARE])
        yield Row("Coloured build log, 20 MB", "MB/s", coloured, 2, against=["tmux"])
        small = flood("cat log", inputs.text(random, inputs.build_line, 1))
        yield Row("Coloured build log, 1 MB", "MB/s", small, against=[BARE])
