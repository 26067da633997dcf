"""terminalcp: `stdin`, then `stream` or, for full-screen programs, `stdout`. It cannot wait."""

import time

from benchmarks.peers.agent import REPORT_EXIT, Agent
from benchmarks.rounds import Wrong
from benchmarks.sandbox import PROMPT


class Terminalcp(Agent):
    name = "terminalcp"
    arguments = ("--mcp",)
    enter_key = "\r"

    def _call(self, action, **arguments):
        return self.mcp.call("terminalcp", args={"action": action, **arguments})

    def _type(self, data):
        self._call("stdin", id=self._id, data=data)

    def open_shell(self):
        try:
            self._id = self._call("start", command="bash")
        except Wrong:  # it gives its daemon one second to start, too little on a busy machine
            time.sleep(3)
            self.connect()
            self._id = self._call("start", command="bash")
        self.watch(PROMPT)

    def enter(self, line, expect):
        self._type(line + self.enter_key)
        return self.watch(expect)

    def open_editor(self, command, expect):
        return self.edit(command + REPORT_EXIT, expect)

    def edit(self, line, expect):
        self._type(line + self.enter_key)
        return self.poll(lambda: self._call("stdout", id=self._id), expect)

    def watch(self, expect):
        return self.poll(lambda: self._call("stream", id=self._id, since_last=True), expect)

    def interrupt(self):
        self._type("\x03")


class HastyTerminalcp(Terminalcp):
    """Not as its docs advise: it holds a carriage return back for 200 ms, but not a line feed."""

    enter_key = "\n"
