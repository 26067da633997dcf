"""From an argv to the one string that a Windows program gets. It runs on any system."""

import errno
import ntpath
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_LONGEST = 32_766
_LONGEST_FOR_CMD = 8_000
_LINE_VARIABLE = "__TK_LINE"
_PLAIN_IN_BATCH = re.compile(r"[\w#$*+\-./:?@\\]+")


class CommandLine(NamedTuple):
    program: str
    line: str
    env: dict[str, str]  # to add


def prepare(argv: list[str], cwd: str, env: Mapping[str, str]) -> CommandLine:
    """Raises OSError, as an exec would."""
    env = {name.upper(): value for name, value in env.items()}
    program = _find(argv[0], cwd, env)
    name, arguments = os.path.basename(program).lower(), argv[1:]
    if name.endswith((".bat", ".cmd")):
        if re.search("[\r\n]", "".join(arguments)):
            raise OSError(errno.EILSEQ, "a line break would end the command")
        # cmd expands variables once, so a % that comes out of one stays as it is.
        line = " ".join(_quote_for_batch(word) for word in (program, *arguments))
        cmd = os.path.join(env.get("SYSTEMROOT", ""), "System32", "cmd.exe")
        whole = f'{join([cmd])} /d /v:off /s /c "%{_LINE_VARIABLE}%"'
        return CommandLine(cmd, whole, {_LINE_VARIABLE: _fitting(line, _LONGEST_FOR_CMD)})
    if name == "cmd.exe" and len(arguments) > 1 and arguments[-2].lower() in ("/c", "/k"):
        # A line for cmd, which knows no backslash escapes. With /s it drops the outer quotes.
        *options, switch, line = arguments
        whole = f'{join([program, *options, "/s", switch])} "{line}"'
        return CommandLine(program, _fitting(whole, _LONGEST_FOR_CMD), {})
    added = _without_modules_of_pwsh(env) if name == "powershell.exe" else {}
    return CommandLine(program, _fitting(join([program, *arguments]), _LONGEST), added)


def join(argv: Iterable[str]) -> str:
    """As the C runtime splits it."""
    return " ".join(
        word if re.fullmatch(r'[^\s"]+', word) else _quote(word, '\\"') for word in argv
    )


def split(line: str) -> list[str]:
    """A line that a person wrote, whose backslashes belong to paths. Raises ValueError."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters, lexer.quotes = True, "", "", '"'
    return list(lexer)


def _without_modules_of_pwsh(env: Mapping[str, str]) -> dict[str, str]:
    """A client that runs in PowerShell 7 passes them on, and in 5.1 they hide the built-in ones."""
    folders = env.get("PSMODULEPATH", "").split(";")
    kept = [each for each in folders if not os.path.isfile(os.path.join(each, "..", "pwsh.exe"))]
    return {} if kept == folders else {"PSMODULEPATH": ";".join(kept)}


def _quote_for_batch(word: str) -> str:
    # A doubled quote is one to the C runtime, and leaves cmd inside its quotes.
    return word if _PLAIN_IN_BATCH.fullmatch(word) else _quote(word, '""')


def _quote(word: str, quote: str) -> str:
    """Backslashes count double in front of a quote, the closing one included."""
    doubled = re.sub(r'(?<!\\)(\\++)(?="|\Z)', r"\1\1", word)
    return '"' + doubled.replace('"', quote) + '"'


def _find(name: str, cwd: str, env: Mapping[str, str]) -> str:
    """A bare name is not looked for in `cwd`, where a download could pose as `git`."""
    extensions = env.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    runnable = [each for each in extensions if each in (".com", ".exe", ".bat", ".cmd")]
    # Beside npm.cmd lies `npm`, a script for sh.
    endings = [""] if name.lower().endswith((".com", ".exe", ".bat", ".cmd")) else runnable
    folders = ["."] if ntpath.dirname(name) else filter(None, env.get("PATH", "").split(";"))
    for folder in folders:
        for ending in endings:
            if os.path.isfile(path := os.path.join(cwd, folder.strip('"'), name + ending)):
                return os.path.normpath(path)
    raise FileNotFoundError(errno.ENOENT, name)


def _fitting(line: str, longest: int) -> str:
    if len(line) > longest:
        raise OSError(errno.E2BIG, "the command line is too long")
    return line
