"""Follows the event stream, and writes into the journal what an agent or a person would want to
hear of."""

import re
from collections.abc import Container
from typing import Any

from termkeep.api.replies import EventKind, Input
from termkeep.core.commands import Command
from termkeep.core.ranges import Range
from termkeep.daemon import events, timing
from termkeep.daemon.input.detection import probe
from termkeep.daemon.news.journal import Journal
from termkeep.daemon.news.visits import Visits
from termkeep.daemon.terminal.registry import Registry
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.daemon.vault import Vault
from termkeep.store.records import Entry

MAX_TEXT = 200
MAX_NEW_ERRORS = 20  # from one terminal in `timing.ERROR_WINDOW`, so that none fills the journal
_SEARCHED = 1024 * 1024  # of a failure's last output, for the line that explains it
_SEARCHED_FOR_CALL = 16 * 1024  # less if a call is about to give that output anyway
_LAST_WORDS = 2048
_BURST = 64 * 1024  # of a flood, no more than this is searched for errors while a reply waits
_KILLED = {128 + 1, 128 + 2, 128 + 9, 128 + 15}  # HUP, INT, KILL and TERM come from outside


class Reporter:
    """Decides which events are worth an entry, and finds the line of text for each."""

    def __init__(
        self,
        registry: Registry,
        vault: Vault,
        journal: Journal,
        visits: Visits,
        stream: events.Events,
    ) -> None:
        self._terminals, self._clock = registry.terminals, registry.clock
        self._vault, self._journal, self._visits = vault, journal, visits
        # Each by terminal id.
        self._scanned: dict[str, int] = {}  # the offset up to which errors were looked for
        self._unscanned: set[str] = set()
        self._new_errors: dict[str, list[float]] = {}
        stream.subscribe(self._hear, events.Printed, events.CommandChanged, events.Asked)
        stream.subscribe(
            self._hear, events.PortsChanged, events.LifeChanged, events.KeyboardChanged
        )

    def _hear(self, event: events.Event) -> None:
        if not (terminal := self._terminals.get(event.terminal)):
            return  # it was removed during a scan of its ports
        match event:
            case events.Printed():
                self._on_printed(terminal, event)
            case events.CommandChanged(_, command) if command.end is not None:
                self._on_end(terminal, command)
            case events.Asked(_, Input() as question):
                self._on_question(terminal, question)
            case events.KeyboardChanged() if event.agents_size and not terminal.keyboard.holder:
                # The last person has left. Later, since the terminal's exit may be the cause.
                self._clock.later(0, lambda: self._on_people_gone(terminal))
            case events.PortsChanged(_, ports):
                self._on_ports(terminal, ports)
            case events.LifeChanged():
                self._on_life(terminal, event)

    def catch_up(self, ids: Container[str], probed: str | None = None) -> None:
        """Look now at what these terminals have just printed, so that a reply is not behind it.

        `probed` is the one that the reply is about, whose question it has itself.
        """
        for id in [id for id in self._unscanned if id in ids]:
            terminal = self._terminals[id]
            costly = terminal.pace.flooding and terminal.log.end - self._scanned[id] > _BURST
            if terminal.shell.command and not costly:
                self._scan(id)
                if id != probed and not self._visits.attends(id):
                    probe(terminal)

    def _on_printed(self, terminal: Terminal, event: events.Printed) -> None:
        id = terminal.id
        if id not in self._unscanned and terminal.live:
            self._unscanned.add(id)
            self._scanned.setdefault(id, terminal.log.end - len(event.data))
            delay = timing.FLOOD_ERROR_SCAN if event.flooding else timing.ERROR_SCAN
            self._clock.later(delay, lambda: self._scan(id))

    def _scan(self, id: str) -> None:
        if id not in self._unscanned:
            return
        self._unscanned.discard(id)
        terminal, now = self._terminals[id], self._clock.now()
        transcript = terminal.output.transcript
        errors, self._scanned[id] = transcript.logged_errors(self._scanned[id], terminal.log.end)
        if terminal.life.state == "stopping":
            return  # what a program says of being stopped is no failure
        for error in errors:
            shape = _scoped(terminal, "error", error.kind)
            recent = [at for at in self._new_errors.get(id, ()) if now - at < timing.ERROR_WINDOW]
            if known := self._journal.find(id, shape):
                self._journal.repeat(known, error.count)
            elif len(recent) < MAX_NEW_ERRORS:
                self._new_errors[id] = [*recent, now]
                self.report(
                    terminal, "error", error.text, shape=shape, count=error.count, offset=error.end
                )

    def _on_end(self, terminal: Terminal, command: Command) -> None:
        # From here its code speaks for it, and not what it logged last.
        self._scanned[terminal.id] = command.end or 0
        if command.exit_code == 0:
            self._journal.resolve(terminal.id)
        outlived = not self._visits.attends(terminal.id, command.started)
        if outlived and command.who != "person" and not command.cut_short:
            cause = self._cause(terminal, command.span(0), command.exit_code, _SEARCHED)
            self.report(terminal, "done", cause, command.exit_code, command=command.number)

    def _on_question(self, terminal: Terminal, question: Input) -> None:
        if terminal.keyboard.holder or terminal.typing.locked():
            return  # it is being answered
        # A prompt may have a clock or a counter in it, and a full screen's cursor wanders.
        prompt = "" if terminal.full_screen else re.sub(r"\d+", "0", question.prompt)
        shape = _scoped(terminal, "input", prompt)
        last, inputs = self._journal.find(terminal.id, shape), terminal.record.inputs
        # A REPL that comes back to its prompt during a `send` has only answered that.
        if not (last and (last.inputs == inputs or self._visits.attends(terminal.id))):
            text, password = _question(terminal, question), question.kind == "password"
            self.report(terminal, "input", text, shape=shape, inputs=inputs, password=password)

    def _on_people_gone(self, terminal: Terminal) -> None:
        if terminal.live and terminal.question:
            self._on_question(terminal, terminal.question)

    def _on_ports(self, terminal: Terminal, ports: list[int]) -> None:
        for port in map(str, ports):
            shape = _scoped(terminal, "port", port)
            if not self._journal.find(terminal.id, shape):
                self.report(terminal, "port", port, shape=shape)

    def _on_life(self, terminal: Terminal, event: events.LifeChanged) -> None:
        record = terminal.record
        if event.launched:
            self.report(
                terminal, "start", terminal.shell.command.text if terminal.shell.command else ""
            )
        elif event.state == "exited" and event.before != "launching":
            latest, cause = terminal.history.latest, ""
            start = max(record.launch_offset, (latest and latest.start) or 0)
            if event.before != "stopping":
                size = _SEARCHED_FOR_CALL if self._visits.attends(terminal.id) else _SEARCHED
                cause = self._cause(terminal, (start, terminal.log.end), record.exit_code, size)
            self.report(
                terminal, "exit", cause, record.exit_code, by=self._visits.ender(terminal.id)
            )
        elif event.state == "removed":
            self._journal.erase(terminal.id)
        if not terminal.live:
            self._unscanned.discard(terminal.id)
            self._scanned.pop(terminal.id, None)
            self._new_errors.pop(terminal.id, None)

    def _cause(self, terminal: Terminal, span: Range, exit_code: int | None, size: int) -> str:
        """The line that best explains a failure."""
        transcript, (start, stop) = terminal.output.transcript, span
        if exit_code in _KILLED:  # so its last line is no cause, unless that is an error
            errors, _ = transcript.logged_errors(max(start, stop - _LAST_WORDS), stop)
            return errors[-1].text if errors else ""
        return transcript.failure_line([(max(start, stop - size), stop)]) if exit_code else ""

    def report(
        self,
        terminal: Terminal,
        kind: EventKind,
        text: str,
        exit_code: int | None = None,
        **details: Any,
    ) -> None:
        """`details` are further fields of the `Entry`."""
        line = " ".join(self._vault.mask(text).split())
        line = line if len(line) <= MAX_TEXT else line[: MAX_TEXT - 1] + "…"
        place = terminal.name, terminal.id, terminal.record.workspace
        self._journal.add(Entry(0, 0, *place, kind, exit_code, line, **details))


def _scoped(terminal: Terminal, kind: EventKind, shape: str) -> str:
    """What counts as the same thing again. A new launch or command starts afresh."""
    command = terminal.shell.command
    number = command.number if command and kind != "port" else 0
    return f"{kind} {terminal.record.launch}.{number} {shape[:MAX_TEXT]}"


def _question(terminal: Terminal, question: Input) -> str:
    """Its prompt, or the line above a prompt that has no words."""
    if terminal.full_screen:  # where the cursor is in a text or a menu, that is no prompt
        return question.prompt if question.prompt.rstrip().endswith((":", "?", ">")) else ""
    if question.prompt.strip():
        return question.prompt
    screen = terminal.output.screen
    above = screen.text().split("\n")[: screen.cursor[0]]
    return next((row for row in reversed(above) if row.strip()), "")
