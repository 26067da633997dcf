"""cleat: one shell with marks; `send_keys` for programs, `wait_for` for long commands."""

import json

from benchmarks.peers.agent import PATIENCE, Agent


class Cleat(Agent):
    name = "cleat"

    def _call(self, tool, **arguments):
        return json.loads(self.mcp.call(tool, **arguments))

    def _to_the_end(self, reply, text):
        for _ in range(PATIENCE):
            if reply["completed"]:
                break
            reply = self._call("wait_for", timeout=PATIENCE)
            text += reply["output"]
        return text, reply["exit_code"]

    def run(self, command):
        reply = self._call("run_command", command=command, timeout=PATIENCE)
        return self._to_the_end(reply, reply["stdout"])

    def launch(self, command, expect):
        return self.poll(self._output, expect, self._call("run_command", command=command)["stdout"])

    serve = launch

    def open_editor(self, command, expect):
        return self.poll(self._screen, expect, self._call("run_command", command=command)["stdout"])

    def enter(self, line, expect):
        screen = self._call("send_keys", keys=line, enter=True)["screen"]
        return self.poll(self._screen, expect, screen)

    def finish(self, line):
        reply = self._call("send_keys", keys=line, enter=True)
        return self._to_the_end(reply, reply["screen"])

    def watch(self, expect):
        return self.poll(self._output, expect)

    def interrupt(self):
        self._to_the_end(self._call("send_keys", keys="\x03"), "")

    def _output(self):
        return self._call("read_output")["output"]

    def _screen(self):
        return self._call("read_screen")["screen"]
