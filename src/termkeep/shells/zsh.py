"""zsh 5."""

from pathlib import Path

from termkeep.shells.dialect import Submission
from termkeep.shells.multiplexers import block
from termkeep.shells.payload import escape
from termkeep.shells.posix import Posix, quote

_USERS_ZSHENV = 'if [[ -r ${ZDOTDIR-~}/.zshenv ]]; then source "${ZDOTDIR-$HOME}/.zshenv"; fi\n'


class Zsh(Posix):
    name = "zsh"
    script = "hooks.zsh"
    listens = True  # with ztcp
    # Widgets write the wrapper in one step, past plug-ins that work on every letter.
    run_file = b"\x1b[8765~"
    run_payload = b"\x1b[8766~"
    wrapper_width = len(" \\builtin eval $__tk_run") + 1  # the cursor takes a column too

    def launch(
        self, path: str, folder: Path, nonce: str, env: dict[str, str], start_up: bool = True
    ) -> tuple[list[str], dict[str, str]]:
        # Only .zshenv is ours. It puts ZDOTDIR back, and zsh reads the rest as it always does.
        restore = f"ZDOTDIR={quote(env['ZDOTDIR'])}\n" if "ZDOTDIR" in env else "unset ZDOTDIR\n"
        users = _USERS_ZSHENV if start_up else "unsetopt rcs\n"
        self.prepare(folder / ".zshenv", restore + self.hooks(nonce, 0, folder) + users)
        return [path, "-i"], block(env, folder) | {"ZDOTDIR": str(folder)}

    def hooks(self, nonce: str, shell: int, folder: Path | None) -> str:
        # In zsh's own syntax and with no aliases, whatever options the user has set.
        hooks = quote(super().hooks(nonce, shell, folder))
        return f"() {{ \\builtin emulate -L zsh -o no_aliases; \\builtin eval {hooks}; }}\n"

    def environment(self, env: dict[str, str]) -> str:
        # Assignments before a built-in are undone afterwards, but not exported.
        return f"{super().environment(env)}\\builtin eval 'export {' '.join(env)};'" if env else ""

    def extras(self, submission: Submission) -> dict[str, str]:
        values = super().environment(submission.env)
        return super().extras(submission) | {"names": " ".join(submission.env), "values": values}

    def encode(self, request: str) -> bytes:
        payload = escape(request)
        return b"%010d%s" % (len(payload), payload)
