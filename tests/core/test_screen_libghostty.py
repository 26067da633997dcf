"""Our declarations of libghostty-vt's interface agree with the header that pyghostty carries."""

import ctypes
import re
from enum import IntEnum

from pyghostty import ffi, lib

from termkeep.core.screen import Screen, libghostty

CLASSES = [
    value
    for value in vars(libghostty).values()
    if isinstance(value, type) and value.__module__ == libghostty.__name__
]


def test_structures():
    structures = [kind for kind in CLASSES if issubclass(kind, ctypes.Structure)]
    assert structures
    for kind in structures:
        theirs = ffi.typeof(f"Ghostty{kind.__name__}")
        assert ctypes.sizeof(kind) == ffi.sizeof(theirs), kind
        offsets = [(name, getattr(kind, name).offset) for name, _ in kind._fields_]
        assert offsets == [(name, field.offset) for name, field in theirs.fields]


def test_constants():
    ours = {name: value for name, value in vars(libghostty).items() if isinstance(value, int)}
    for kind in CLASSES:
        if issubclass(kind, IntEnum):
            prefix = re.sub(r"\B(?=[A-Z])", "_", kind.__name__).upper()
            ours |= {f"{prefix}_{member.name}": member.value for member in kind}
    assert ours["TERMINAL_DATA_MODE"]
    assert ours == {name: getattr(lib, f"GHOSTTY_{name}") for name in ours}


def test_this_binding_sees_a_pending_wrap():
    live, copy = Screen(6, 3, "pyghostty"), Screen(6, 3, "pyghostty")
    live.feed("Name\x1b[31m日".encode())
    assert live.before_cursor() == "Name日"
    copy.feed(live.snapshot() + b"x")
    assert copy.text() == "Name日\nx"
