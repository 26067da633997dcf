"""terminal-mcp: `session_interact` with a pattern, which spares its two seconds of settling."""

import json

from benchmarks.peers.agent import PATIENCE, Agent
from benchmarks.rounds import check
from benchmarks.sandbox import COLS, PROMPT, ROWS


class TerminalMcp(Agent):
    name = "terminal-mcp"

    def open_shell(self):
        made = self.mcp.call("session_create", command="bash", cols=COLS, rows=ROWS)
        self._session = json.loads(made)["session_id"]
        super().open_shell()

    def _matched(self, tool, **arguments):
        reply = self.mcp.call(tool, session_id=self._session, timeout=PATIENCE, **arguments)
        fields = json.loads(reply)
        check(fields.get("matched"), reply)
        return fields["output"]

    def enter(self, line, expect):
        return self._matched("session_interact", input=line, wait_for=expect)

    def edit(self, line, expect):
        # An editor redraws only what changed, so the stream may never match.
        screen = self._output("session_interact", input=line, read_mode="snapshot")
        return self.poll(lambda: self._output("session_read", mode="diff"), expect, screen)

    def watch(self, expect):
        # `session_wait_for` would miss what came before it was called.
        return self.poll(lambda: self._output("session_read"), expect)

    def _output(self, tool, **arguments):
        return json.loads(self.mcp.call(tool, session_id=self._session, **arguments))["output"]

    def interrupt(self):
        self._matched("session_interact", control_char="c", wait_for=PROMPT)
