"""Keys, pastes and mouse actions as the bytes that the program in front expects."""

import re
from string import ascii_lowercase, digits

from termkeep.core.keys import CTRL_BREAK, FUNCTION_KEYS, Key
from termkeep.core.screen.engine import CELL_HEIGHT, CELL_WIDTH, Engine, KeyEvent, MouseEvent

# libghostty-vt's numbers for the keys of a US keyboard.
_KEYS_FROM = {
    1: [*f"`\\[],{digits}="],
    20: [*f"{ascii_lowercase}-.';/"],
    53: ["Backspace"],
    58: ["Enter"],
    63: [" ", "Tab"],
    68: ["Delete", "End"],
    71: ["Home", "Insert", "PageDown", "PageUp", "Down", "Left", "Right", "Up"],
    120: ["Esc", *FUNCTION_KEYS],
}
KEY_CODES = {
    key: code for first, keys in _KEYS_FROM.items() for code, key in enumerate(keys, first)
}
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_SHIFTED |= {letter: letter.upper() for letter in ascii_lowercase}
_UNSHIFTED = {shifted: plain for plain, shifted in _SHIFTED.items()}
_KEY_RELEASE, _KEY_PRESS = 0, 1
_SHIFT, _CTRL, _ALT = 1, 2, 4
# Every newer key protocol changes this key's bytes.
_ALT_ENTER = Key("Enter", alt=True)
_NEWER_PROTOCOL = re.compile(rb"\x1b\[(27;\d+;\d+~|\d+;\d+u)")
_CONTROL_CHARACTERS = {key: bytes([ord(key) & 31]) for key in ascii_lowercase + "@[\\]^_ "}
_CONTROL_CHARACTERS["-"] = b"\x1f"

_PRESS, _RELEASE, _MOTION = 0, 1, 2
_BUTTONS = {"right-click": 2, "middle-click": 3, "scroll-up": 4, "scroll-down": 5}
_LEFT = 1

# Pasted, these would end the bracket, or edit the line and signal the job as if they were typed.
_NOT_PASTED = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f\x9b]")


def encode_key(engine: Engine, key: Key) -> bytes:
    if key.literal:
        return key.name.encode(errors="replace")
    if key == CTRL_BREAK:
        return b"\x1c"
    encoded = _press(engine, key)
    if (key.ctrl or key.alt or key.shift) and _press(engine, _ALT_ENTER) == b"\x1b\r":
        return _as_xterm(engine, key, encoded)
    return encoded


def _as_xterm(engine: Engine, key: Key, encoded: bytes) -> bytes:
    """For a program that asked for no newer key protocol, and so expects what `TERM` says.

    Ghostty would send it sequences of its own for some chords, which a shell types as text.
    """
    if key.alt and (len(key.name) == 1 or _NEWER_PROTOCOL.match(encoded)):
        return b"\x1b" + encode_key(engine, key._replace(alt=False))
    if key.name == "F3":
        return encoded.replace(b"[13;", b"[1;").replace(b"~", b"R")
    if not _NEWER_PROTOCOL.match(encoded):
        return encoded
    if key.ctrl and key.name in _CONTROL_CHARACTERS:
        return _CONTROL_CHARACTERS[key.name]
    return _press(engine, Key(key.name, shift=key.shift and key.name == "Tab"))


def _press(engine: Engine, key: Key) -> bytes:
    name, shift, text, unshifted = key.name, key.shift, "", ""
    if len(name) == 1:
        text = _SHIFTED.get(name, name) if shift else name
        text = text.encode(errors="replace").decode()
        name = unshifted = _UNSHIFTED.get(text, text)
        shift = shift or text != unshifted
    mods = _SHIFT * shift | _CTRL * key.ctrl | _ALT * key.alt
    consumed = _SHIFT * (text != unshifted)
    return b"".join(
        engine.encode_key(KeyEvent(action, KEY_CODES.get(name, 0), mods, consumed, text, unshifted))
        for action in (_KEY_PRESS, _KEY_RELEASE)
    )


def encode_paste(text: str, bracketed: bool) -> bytes:
    # Terminals paste a line's end as the Enter key's byte.
    text = _NOT_PASTED.sub(" ", text).replace("\r\n", "\r").replace("\n", "\r")
    return (f"\x1b[200~{text}\x1b[201~" if bracketed else text).encode(errors="replace")


def encode_mouse(engine: Engine, action: str, cells: list[tuple[int, int]]) -> list[bytes]:
    """One entry for each event that the program's modes ask for."""
    first, last = cells[0], cells[-1]
    steps = [(_PRESS, first)]
    if action == "drag":
        steps.append((_MOTION, last))
    if not action.startswith("scroll"):
        steps.append((_RELEASE, last))
    if action == "double-click":
        steps *= 2
    events = (
        MouseEvent(
            step,
            _BUTTONS.get(action, _LEFT),
            col * CELL_WIDTH + CELL_WIDTH // 2,
            row * CELL_HEIGHT + CELL_HEIGHT // 2,
            button_held=step != _RELEASE,
        )
        for step, (row, col) in steps
    )
    return list(filter(None, map(engine.encode_mouse, events)))
