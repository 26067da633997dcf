"""What one reader has had from one terminal: the only writer of a `Reader`."""

import operator
from collections.abc import Callable

from termkeep.api.replies import Input, Reply
from termkeep.core.frames import pieces_of
from termkeep.core.ranges import Range
from termkeep.core.readers import Target
from termkeep.daemon.terminal import handoffs
from termkeep.daemon.terminal.terminal import Terminal


class Cursor:
    """Moves only when a call hands something to its reader, never because someone looked."""

    def __init__(
        self,
        terminal: Terminal,
        name: str,
        guarded: bool = True,
        once_heard: Callable[[Callable[[], None]], None] = operator.call,
    ) -> None:
        """`once_heard` may put a move off until the reply can reach the reader."""
        self.terminal = terminal
        self.guarded = guarded  # its input must go to what it last saw
        self.reader = terminal.history.reader(name)
        self._name, self._once_heard = name, once_heard

    def unread(self) -> list[Range]:
        return self.reader.unread(self.terminal.log.end)

    def mark_read(self, ranges: list[Range]) -> None:
        self._once_heard(lambda: self._mark_read(ranges))

    def _mark_read(self, ranges: list[Range]) -> None:
        reader = self.reader
        for start, stop in ranges:
            reader.mark_read(start, stop)
        if reader.skipped and not self.terminal.output.has_text(reader.skipped[-1:]):
            reader.skipped.pop()

    def saw(self, question: Input | None, inner_shell: bool = False, glance: bool = False) -> None:
        """Note what the reader's next input is meant for.

        A `glance`, such as `read --follow` on the side, can add to that guard and never lifts it.
        """
        reader, target = self.reader, self.terminal.target
        password = bool(question and question.kind == "password")
        before = reader.saw
        if not glance:
            reader.saw, reader.saw_password, reader.saw_inner_shell = target, password, inner_shell
        elif target and reader.saw in (None, target, Target(target.launch, target.shell, None)):
            reader.saw, reader.saw_password = target, password or reader.saw_password
        if question and target and reader.saw == target:
            reader.asked_at = self.terminal.clock.wall()
        elif reader.saw != before or not (reader.saw and reader.saw.command):
            reader.asked_at = 0
        self._save()

    def awaits_person(self) -> None:
        self.reader.saw_request = True

    def take_password_sighting(self) -> bool:
        """Whether it last saw a password prompt. That guards one `send` only."""
        saw, self.reader.saw_password = self.reader.saw_password, False
        return saw and self.guarded

    def take_lost_input(self) -> bool:
        """Whether a restart lost input, the first time that this reader asks."""
        record, told = self.terminal.record, self.reader.told_loss
        self.reader.told_loss = record.lost_at if record.input_lost else told
        return self.reader.told_loss != told

    def told(self, reply: Reply) -> None:
        """Note the events that this reply reports, so that no wait reports them again.

        The end of a handoff goes into it here, as any reply may be the first since.
        """
        self._once_heard(lambda: self._told(reply))

    def _told(self, reply: Reply) -> None:
        reader, terminal = self.reader, self.terminal
        reply.unread = bool(reader.skipped)
        reply.notes += handoffs.note_for(terminal, reader)
        for command in reversed(terminal.history.finished):
            reported = command.number == reply.command and reply.exit_code == command.exit_code
            if reported or (command.end or 0) < reply.offset:
                reader.told_end = max(reader.told_end, command.end or 0)
                break
        if reply.state == "exited":
            reader.told_exit = terminal.record.launch
        if reply.input:
            reader.told_input, reader.told_prompt = terminal.record.inputs, reply.input.prompt
        elif reply.new or reply.state == "exited":
            reader.told_input = -1  # the next launch may ask the same before any input
        reader.saw_request, reader.told_ports = terminal.keyboard.request is not None, reply.ports
        reader.told_ending = ending.id if (ending := terminal.keyboard.ending) else 0
        self.told_screen(reply.screen)

    def told_screen(self, text: str | None) -> None:
        self.reader.told_pieces = pieces_of(text or "")
        self._save()

    def stopped(self) -> None:
        """Whoever ends a terminal needs no warning that it has ended."""
        self.reader.saw, self.reader.told_exit = None, self.terminal.record.launch
        self.reader.asked_at = 0
        self._save()

    def _save(self) -> None:
        self.terminal.history.save_reader(self._name)
