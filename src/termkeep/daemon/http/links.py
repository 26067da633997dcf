"""Ends the links to one terminal with what they were made for."""

from termkeep.daemon import timing
from termkeep.daemon.events import Event, Events, Journaled, KeyboardChanged, LifeChanged
from termkeep.daemon.http.grants import Grant, Grants
from termkeep.daemon.terminal.registry import Registry


class Links:
    def __init__(self, grants: Grants, registry: Registry, events: Events) -> None:
        self._grants = grants
        self._registry = registry
        events.subscribe(self._hear, LifeChanged, KeyboardChanged)
        events.subscribe(self._hear_of_remote, Journaled)
        # The last daemon was waiting for the end of these requests, on other machines.
        for grant in grants.of("code") + grants.of("handoff"):
            if grant.terminal and grant.terminal not in registry.terminals:
                grants.end_handoff(grant.terminal)

    def _hear_of_remote(self, event: Event) -> None:
        entry = event.entry if isinstance(event, Journaled) else None
        if entry and entry.far_seq and entry.kind in ("exit", "start"):
            self._grants.revoke(lambda one: one.terminal == entry.id, "Its terminal has ended.")

    def _hear(self, event: Event) -> None:
        keyboard = self._registry.terminals[event.terminal].keyboard

        def opens_it(grant: Grant) -> bool:
            return grant.terminal == event.terminal

        if isinstance(event, LifeChanged) and event.state in ("exited", "launching", "removed"):
            # The pages that are open get the last output, but nothing of the next program.
            linger = timing.LAST_OUTPUT if event.state == "exited" else 0
            self._grants.revoke(opens_it, "Its terminal has ended.", linger)
        elif isinstance(event, KeyboardChanged) and keyboard.ending and not keyboard.request:
            if keyboard.ending.cause == "handed_back":
                self._grants.end_handoff(event.terminal, "The agent has the keyboard again.")
            else:
                self._grants.end_handoff(event.terminal)
