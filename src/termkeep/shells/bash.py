"""bash 3.2 and later."""

from pathlib import Path

from termkeep.shells.dialect import CLEAR_KEY
from termkeep.shells.posix import Posix

# What bash would read without --rcfile. Setting HISTFILESIZE truncates the history file at once,
# so that is out of reach from the start.
_START_UP = "HISTFILE=/dev/null\nif [ -r ~/.bashrc ]; then . ~/.bashrc; fi\n"


class Bash(Posix):
    name = "bash"
    script = "hooks.bash"
    clear = CLEAR_KEY + b"\x15"  # Ctrl-U is for a bash whose line editing is off
    run_file = ' \\builtin eval "$__tk_run" &&:'
    run_payload = ' \\builtin eval "$__tk_fed" &&:'

    def launch(
        self, path: str, folder: Path, nonce: str, env: dict[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        rcfile = folder / "bashrc"
        self.write(rcfile, _START_UP + self.hooks(nonce, 0, folder))
        return [path, "--rcfile", str(rcfile), "-i"], env

    def hooks(self, nonce: str, shell: int, folder: Path | None) -> str:
        # The user's aliases would otherwise be expanded inside our functions.
        return (
            "\\builtin shopt -q expand_aliases && __tk_aliases=-s || __tk_aliases=-u\n"
            "\\builtin shopt -u expand_aliases\n"
            f'{super().hooks(nonce, shell, folder)}shopt "$__tk_aliases" expand_aliases\n'
        )

    def bootstrap(self, feed: str) -> str:
        return (
            f" IFS= \\builtin read -rsd^ -p $'\\e]{feed}\\a' __tk_code;"
            ' \\builtin eval "$(\\builtin printf %b "$__tk_code")"'
        )
