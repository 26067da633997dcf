"""libtmux-mcp: `run_command` for commands; `send_keys`, then `capture_since`, for programs.

Its `wait_for_text` sees only what comes after it is called, so it misses a quick answer.
"""

import json

from benchmarks.peers.agent import REPORT_EXIT, Agent
from benchmarks.sandbox import COLS, ROWS


class LibtmuxMcp(Agent):
    name = "libtmux-mcp"

    def _call(self, tool, **arguments):
        return self.mcp.call(tool, pane_id=self._pane, **arguments)

    def open_shell(self):
        self._pane = json.loads(self.mcp.call("create_session", x=COLS, y=ROWS))["active_pane_id"]
        self._cursor = {}
        super().open_shell()

    def run(self, command):
        reply = json.loads(self._call("run_command", command=command))
        self._cursor = {}
        return "\n".join(reply["output"]), reply["exit_status"]

    def run_uncut(self, command, lines):
        _, code = self.run(command)  # which gives only the screen
        return self._call("capture_pane", start=-lines, max_lines=lines + ROWS), code

    def enter(self, line, expect):
        self._call("send_keys", keys=line, literal=True)
        return self.watch(expect)

    def open_editor(self, command, expect):
        return self.edit(command + REPORT_EXIT, expect)

    def edit(self, line, expect):
        self._call("send_keys", keys=line, literal=True)
        return self.poll(lambda: self._call("capture_pane"), expect)

    ask = edit

    def watch(self, expect):
        return self.poll(self._news, expect)

    def interrupt(self):
        self._call("send_keys", keys="C-c", enter=False)

    def search(self, pattern):
        return self.mcp.call("search_panes", pattern=pattern, regex=True, content_start=-2000)

    def _news(self):
        reply = json.loads(self._call("capture_since", **self._cursor))
        self._cursor = {"cursor": reply["cursor"]}
        return "\n".join(reply["lines"]) + "\n"
