"""Tells a shell's prompt from any other, and asks such a shell who it is."""

import re
import shlex
from pathlib import PurePath

_SHELLS = {"sh", "bash", "zsh", "fish", "dash", "ash", "pwsh", "powershell"}
_RELAYS = {
    *("ssh", "mosh-client", "telnet", "sshpass", "autossh", "tsh", "gcloud", "vagrant"),
    *("sudo", "su", "doas", "runuser", "run0", "machinectl", "script"),
    *("docker", "docker-compose", "podman", "nerdctl", "kubectl", "oc", "lxc", "incus"),
    *("multipass", "limactl", "adb", "wsl", "session-manager-plugin"),
}


def program_name(word: str) -> str:
    """`-bash`, `/bin/bash` and `BASH.EXE` are all `bash`."""
    return PurePath(word).name.lstrip("-").lower().removesuffix(".exe")


def is_relay(argv: list[str]) -> bool:
    """Whether the program only passes the terminal on to another, which cannot be seen."""
    return bool(argv) and program_name(argv[0]) in _RELAYS


def identify(nonce: str, shell: int) -> bytes:
    """One line that any POSIX shell, and fish, answers with a `hello` mark."""
    mark = f'printf "\\033]133;hello;tk={nonce}.{shell};dialect=%s;pid=%s;where=%s@%s;status=%s\\a"'
    posix = (
        "$?;HISTFILE=/dev/null;x24=${BASH_VERSION:+bash}${ZSH_VERSION:+zsh};"
        f'command {mark} "${{x24:-sh}}" $$ "$(id -un)" "$(uname -n)" $x23;unset x23 x24'
    )
    # To fish \x23 starts a comment and \n ends it; to the others they are the letters x23 and n.
    return f" eval \\x23='{posix} #'\\n'{mark} fish $fish_pid $USER $hostname'\r".encode()


def recognise(command: str, prompt: str, reader: list[str] | None, bracketed_paste: bool) -> bool:
    """Whether the prompt at which `command` waits is surely a shell's."""
    return bool(
        reader and program_name(reader[0]) in _SHELLS and re.search(r"[$#%] $", prompt)
    ) and bool(shlex.split(command))
