"""A daemon that does no more than its clients say, for tests of the keeper.

Each line from a client is a JSON list: a method of `Daemon` and its arguments.
"""

import asyncio
import dataclasses
import json
import os
import re
import sys
from collections import defaultdict

from termkeep.api.errors import TermkeepError
from termkeep.host import paths, system
from termkeep.host.interface import Launch


class Daemon:
    def __init__(self, keeper):
        self.keeper = keeper
        self.output = defaultdict(bytearray)
        self.output_at_exit = {}
        self.codes = {}
        self.at_end = set()
        self.lost = False
        self.changed = asyncio.Event()
        self.leaving = asyncio.Event()
        for pty in keeper.ptys.values():
            self._watch(pty)
        keeper.listen(self._on_exit, self._on_lost)

    def _watch(self, pty):
        pty.watch(lambda: self._read(pty))

    def _read(self, pty):
        data = pty.read()
        if data is None:
            self.at_end.add(pty.key)
        else:
            self.output[pty.key] += data
        self.changed.set()
        return data

    def _on_exit(self, key, code):
        while (pty := self.keeper.ptys.get(key)) and self._read(pty):
            pass
        self.output_at_exit[key] = self._text(key)
        self.codes[key] = code
        self.changed.set()

    def _on_lost(self):
        self.lost = True
        self.changed.set()

    def _text(self, key):
        return self.output[key].decode(errors="replace").replace("\r\n", "\n")

    async def _until(self, condition):
        while not (result := condition()):
            self.changed.clear()
            await self.changed.wait()
        return result

    async def status(self):
        return {
            "pid": os.getpid(),
            "keeper": self.keeper.pid,
            "ptys": {key: pty.pid for key, pty in self.keeper.ptys.items()},
            "blob": self.keeper.blob.decode(),
            "codes": self.codes,
            "arguments": sys.argv[1:],
            "env": dict(os.environ),
        }

    async def spawn(self, key, launch):
        if "stdin" in launch:
            launch["stdin"] = launch["stdin"].encode("latin-1")
        pty = await self.keeper.spawn(key, Launch(**launch))
        self._watch(pty)
        return pty.pid

    async def spawn_many(self, keys, launch):
        return await asyncio.gather(*(self.spawn(key, launch) for key in keys))

    async def abandon_spawn(self, key, launch):
        task = asyncio.create_task(self.spawn(key, launch))
        await asyncio.sleep(0)
        task.cancel()

    async def expect(self, key, pattern):
        match = await self._until(lambda: re.search(pattern, self._text(key)))
        return match.groups() or match.string

    async def exit(self, key):
        await self._until(lambda: key in self.codes)
        return self.codes[key], self.output_at_exit[key]

    async def end_of_output(self, key):
        return await self._until(lambda: key in self.at_end)

    async def keeper_lost(self):
        return await self._until(lambda: self.lost)

    async def write(self, key, text):
        self.keeper.ptys[key].write(text.encode())
        return self.keeper.ptys[key].unwritten

    async def keep_blob(self, text):
        self.keeper.keep_blob(text.encode())

    async def on_pty(self, key, method, *arguments):
        return await _settled(getattr(self.keeper.ptys[key], method)(*arguments))

    async def on_keeper(self, method, *arguments):
        return await _settled(getattr(self.keeper, method)(*arguments))

    async def leave(self):
        asyncio.get_running_loop().call_soon(self.leaving.set)

    async def answer(self, reader, writer):
        while line := await reader.readline():
            method, *arguments = json.loads(line)
            try:
                reply = {"result": await getattr(self, method)(*arguments)}
            except TermkeepError as error:
                reply = {"error": error.to_wire()}
            writer.write(json.dumps(reply, default=dataclasses.asdict).encode() + b"\n")
        writer.close()


async def _settled(result):
    return await result if asyncio.iscoroutine(result) else result


async def main():
    daemon = Daemon(await system.attach(paths.home()))
    system.on_terminate(daemon.leaving.set)
    stop_accepting = await daemon.keeper.serve(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(1 << 28), daemon.answer)
    )
    await daemon.leaving.wait()
    stop_accepting()


if __name__ == "__main__":
    system.run(main())
