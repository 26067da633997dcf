"""The verdict from modes, cursor and quiet alone, for where the system does not tell."""

from termkeep.host.interface import Asking, Modes, Scene
from termkeep.host.probe.cues import BAR, Cue, cue_of, in_window, kind_of, names_secret

# Seconds of quiet that a guess needs, by the strength of its evidence.
STRONG = 0.03
FAIR = 0.25
WEAK = 1.0
FAINT = 3.0


def guess(scene: Scene, modes: Modes | None) -> Asking | None:
    """`modes` is None where they are unknown, or are a relay's and not the program's."""
    needed = _quiet_needed(scene, modes)
    if needed is None:
        return None
    if not scene.answered:
        # This is still the screen from before the input, which may yet be on its way.
        needed = max(needed, WEAK)
    return Asking(kind_of(scene, modes), certain=False) if scene.quiet >= needed else None


def _quiet_needed(scene: Scene, modes: Modes | None) -> float | None:
    cue = cue_of(scene.prompt)
    if modes and modes.canonical:
        return _quiet_for_canonical(scene, cue, modes.echo)
    if scene.alternate_screen or (scene.bracketed_paste and scene.prompt):
        return STRONG
    if cue in (Cue.COMMAND, Cue.QUESTION):
        return STRONG
    if cue is Cue.LABEL:
        return STRONG if names_secret(scene.prompt) else FAIR
    if (in_window(scene.prompt) or scene.prompt == BAR) and scene.cursor_visible:
        return FAIR
    if not scene.cursor_visible:
        # An inline menu stands still, where a spinner or `top` would have redrawn by now.
        return FAINT + FAIR
    if cue is Cue.TEXT:
        return WEAK if modes else FAINT
    return None


def _quiet_for_canonical(scene: Scene, cue: Cue, echo: bool) -> float | None:
    if cue is Cue.NOTHING:
        return None
    if cue is Cue.TEXT:
        return FAINT if echo else WEAK
    if not echo or cue is not Cue.LABEL:
        return STRONG
    # A program that really wanted a secret would have turned the echo off.
    return FAINT if names_secret(scene.prompt) else FAIR
