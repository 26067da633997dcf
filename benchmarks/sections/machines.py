"""Named remotes: 100 runc containers on one connection, and a call beside `runc exec` and ssh."""

import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks import install
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, milliseconds, take_turns, timed
from benchmarks.sandbox import Sandbox

sys.path.append(str(install.ROOT / "tests"))
from support.containers import containers
from support.sshd import serving

COUNT = 100


def echo(client, terminal):
    reply = client.run(terminal, "echo hi")
    check((reply.output, reply.exit_code) == ("hi\n", 0), reply)


def from_nothing(sandbox, start):
    names = (f"fresh-{number}" for number in range(100))

    def seconds():
        box = start(name := next(names))
        began = time.perf_counter()
        sandbox.cli("remote", "add", name, "--via", box.via, "--install")
        check(sandbox.cli("run", f"{name}/main", "echo hi") == "hi\n", name)
        took = time.perf_counter() - began
        sandbox.cli("remote", "remove", name)
        box.remove()
        return took

    figures = take_turns({OURS: seconds}, rounds=3, warm_up=False)
    return Row(
        "`remote add --install` of a built bundle, and a first `run`", "s", figures, 5, "value"
    )


def beside_runc(sandbox, client, box):
    def by_runc():
        check(sandbox.run(*box.argv, "echo", "hi") == "hi\n", "runc")

    trials = {"far": timed(echo, client, "box/main"), "near": timed(echo, client, "main")}
    figures = take_turns(trials | {"runc exec": timed(by_runc)}, 21, 0.1)
    far, near = ({OURS: figures[one], "runc exec": figures["runc exec"]} for one in trials)
    yield Row("Warm `run` of `echo hi` in a container", "ms", far, 1 / 10)
    yield Row("The same `run` on this machine, with no link", "ms", near)


def beside_ssh(sandbox, client, folder):
    (sandbox.home / "sshd").mkdir()
    with serving(sandbox.home / "sshd") as sshd:
        *options, host = sshd.argv
        shared = [*options, "-S", str(sandbox.home / "master")]
        master = sandbox.spawn(*shared, "-M", host, "echo up; cat")
        master.stdout.readline()
        client.remote_add("ssh", via=f"{sshd.command} {folder}/termkeep pipe")

        def by_ssh():
            check(sandbox.run(*shared, host, "echo hi") == "hi\n", "ssh")

        trials = {OURS: timed(echo, client, "ssh/main"), "ssh with a control master": timed(by_ssh)}
        figures = take_turns(trials, 21, 0.1)
        client.remote_remove("ssh")
    return Row("Warm `run` of `echo hi` over ssh", "ms", figures, 1 / 3)


def crowd(sandbox, client, start, folder, random):
    daemon = psutil.Process(client.daemon_status()["pid"])
    before = daemon.memory_info().rss

    def add(number):
        box = start(f"box-{number}", folder)
        client.remote_add(f"box-{number}", via=box.via)
        os.mkfifo(box.workdir / "go")
        echo(client, f"box-{number}/main")
        return box

    with ThreadPoolExecutor(4) as pool:
        boxes = list(pool.map(add, range(COUNT)))
    names = [f"box-{number}/main" for number in range(COUNT)]
    for name in names:
        client.run(name, "cat go", timeout=0)

    def latency():
        number = random.randrange(COUNT)
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(client.wait, names)
            time.sleep(0.5)
            took = milliseconds(
                lambda: ((boxes[number].workdir / "go").write_text("x"), waiting.result())
            )
        reply = waiting.result()
        check((reply.terminal, reply.output, reply.exit_code) == (names[number], "x", 0), reply)
        client.run(names[number], "cat go", timeout=0)
        return took

    work = f"From a command's end to the answer of a `wait` over {COUNT} containers"
    yield Row(work, "ms", take_turns({OURS: latency}, rounds=9), 50, "value")
    sizes = [
        sum(psutil.Process(pid).memory_full_info().pss for pid in box.pids()) / 1e6 for box in boxes
    ]
    far = {OURS: [statistics.mean(sizes)]}
    yield Row("Memory in each container, all processes (PSS)", "MB", far, 40, "value")
    near = {OURS: [(daemon.memory_info().rss - before) / 1e6 / COUNT]}
    yield Row("Memory for each in the near daemon (RSS)", "MB", near, 2, "value")


def measure(random):
    with Sandbox() as sandbox, containers(sandbox.home) as start:
        folder, client = sandbox.home / "bundle", sandbox.client()
        sandbox.cli("bundle", str(folder))
        size = os.path.getsize(sandbox.cli("bundle").strip()) / 1e6
        yield Row("The bundle, compressed", "MB", {OURS: [size]}, 40, "value")
        yield from_nothing(sandbox, start)
        box = start("box", folder)
        client.remote_add("box", via=box.via)
        yield from beside_runc(sandbox, client, box)
        yield beside_ssh(sandbox, client, folder)
        yield from crowd(sandbox, client, start, folder, random)
