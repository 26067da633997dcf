"""The user's shell, login environment and locale."""

import asyncio
import contextlib
import os
import pwd
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping

if sys.platform == "win32":
    raise ImportError("POSIX only")

_LOGIN_LIMIT = 5.0  # seconds for one attempt
_MAX_OUTPUT = 4 << 20
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
_SYSTEM_FOLDERS = {*_SYSTEM_PATH.split(":"), "/usr/games", "/usr/local/games", "/snap/bin", ""}
_PAGERS = ("PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER", "PSQL_PAGER", "GH_PAGER", "AWS_PAGER")
# These describe the shell that was asked, and not the user.
_PER_SHELL = {"_", "OLDPWD", "PWD", "SHLVL"}


def default_shell(env: Mapping[str, str]) -> str:
    return env.get("SHELL") or account_environment()["SHELL"]


def account_environment() -> dict[str, str]:
    """What `login` would set."""
    try:
        account = pwd.getpwuid(os.getuid())
        user, home, shell = account.pw_name, account.pw_dir, account.pw_shell
    except KeyError:  # a container run under a bare uid
        user, home, shell = str(os.getuid()), os.environ.get("HOME", "/"), ""
    if not shell or os.path.basename(shell) in ("nologin", "false"):
        shell = "/bin/sh"
    return {"HOME": home, "USER": user, "LOGNAME": user, "SHELL": shell, "PATH": _SYSTEM_PATH}


def has_bare_path(env: Mapping[str, str]) -> bool:
    """Whether PATH has only system folders, as in a program that a desktop started."""
    return all(folder.rstrip("/") in _SYSTEM_FOLDERS for folder in env.get("PATH", "").split(":"))


def terminal_variables(env: Mapping[str, str]) -> dict[str, str]:
    """What a terminal's program gets on top of its client's variables."""
    return _utf8_locale(env) | dict.fromkeys(_PAGERS, "cat")


def _utf8_locale(env: Mapping[str, str]) -> dict[str, str]:
    """The variables to add so that programs use UTF-8."""
    deciding = next((name for name in ("LC_ALL", "LC_CTYPE", "LANG") if env.get(name)), "LANG")
    if "utf8" in env.get(deciding, "").lower().replace("-", ""):
        return {}
    return {deciding: "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"}


async def login_environment(shell: str, env: dict[str, str]) -> dict[str, str]:
    """What the user's login shell exports when it starts from `env`; failing that, `env`."""
    # Version managers hook into the files of interactive shells, but those are also the files
    # that hang or start something else.
    for options in ("-l", "-i"), ("-l",):
        if exported := await asyncio.to_thread(_ask, shell, options, env):
            kept = {name: value for name, value in env.items() if name in _PER_SHELL}
            return {n: v for n, v in exported.items() if n not in _PER_SHELL} | kept
    return env


def _ask(shell: str, options: tuple[str, ...], env: dict[str, str]) -> dict[str, str]:
    fence, end = os.urandom(12).hex(), f"x{os.urandom(12).hex()}"
    # Every shell reads this line alike. A start-up file that asks a question meets end of file.
    # Up to macOS 12, env has no -0.
    by_awk = f'/usr/bin/awk -v e== -v ORS={end} "BEGIN{{for(n in ENVIRON)print n e ENVIRON[n]}}"'
    line = f"/bin/sh -c 'printf {fence}; /usr/bin/env -0 || {by_awk}; printf {fence}'"
    try:
        process = subprocess.Popen(
            [shell, *options, "-c", line],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=home if os.path.isdir(home := env.get("HOME", "/")) else "/",
            env=env,
            start_new_session=True,
        )
    except (OSError, ValueError):
        return {}
    with process:
        assert process.stdout
        listing = _read_fenced(process.stdout.fileno(), fence.encode())
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    entries = listing.replace(end.encode(), b"\0").split(b"\0")
    pairs = (os.fsdecode(entry).partition("=") for entry in entries)
    return {name: value for name, _, value in pairs if name}


def _read_fenced(pipe: int, fence: bytes) -> bytes:
    """Does not wait for the pipe's end, which an agent that the shell started may hold off."""
    deadline = time.monotonic() + _LOGIN_LIMIT
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    output = bytearray()
    while len(output) < _MAX_OUTPUT and (left := deadline - time.monotonic()) > 0:
        if not poller.poll(left * 1000) or not (chunk := os.read(pipe, 65536)):
            break
        output += chunk
        if fence in output[-len(chunk) - len(fence) :] and output.count(fence) >= 2:
            return bytes(output.split(fence)[1])
    return b""
