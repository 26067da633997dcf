"""Before Python 3.11.5, `(?:ab)*+` keeps the `a` of a failed last round. `(?>ab)*+` does not."""

import importlib
import pkgutil
import re
from contextlib import suppress
from re import _parser as parser

import termkeep

SAFE = (parser.LITERAL, parser.NOT_LITERAL, parser.IN, parser.ANY, parser.ATOMIC_GROUP)


def is_unsafe(tree):
    if isinstance(tree, tuple) and tree[0] is parser.POSSESSIVE_REPEAT:
        (kind, _), *more = tree[1][2]
        if more or kind not in SAFE:
            return True
    return isinstance(tree, list | tuple | parser.SubPattern) and any(map(is_unsafe, tree))


def patterns():
    for module in pkgutil.walk_packages(termkeep.__path__, "termkeep."):
        if re.match(r"termkeep\.(core|daemon|shells|store|host\.probe|.*cmd_marks)", module.name):
            with suppress(ModuleNotFoundError):  # the other system's screen engine
                found = vars(importlib.import_module(module.name)).values()
                yield from (one for one in found if isinstance(one, re.Pattern))


def test_only_atomic_groups_are_repeated_possessively():
    assert is_unsafe(parser.parse("x(?:ab|c)*+"))
    trees = {one.pattern: parser.parse(one.pattern, one.flags) for one in patterns()}
    assert len(trees) > 100
    assert [pattern for pattern, tree in trees.items() if is_unsafe(tree)] == []
