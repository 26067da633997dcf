"""Asks an unhooked shell who it is."""

import re

from termkeep.shells import payload, pwsh
from termkeep.shells.dialect import Place


def identify(nonce: str, shell: int, prompt: str, place: Place) -> bytes:
    """One harmless line that a shell answers with a `hello` mark. It turns history saving off.

    No line suits PowerShell as well as the others, so its `prompt` has to give it away.
    """
    head = f"133;hello;tk={nonce}.{shell}"
    if re.match(r"(\(.*\) )?PS( .*)?> ?$", prompt):
        # PSReadLine saves no line that has "secret" in it.
        return place.type(
            " Set-PSReadLineOption -HistorySaveStyle SaveNothing; [Console]::Write("
            f'"{pwsh.ERASE}$([char]27)]{head};dialect=pwsh;pid=$PID;where='
            '$([Environment]::UserName)@$([Environment]::MachineName)$([char]7)") # secret'
        )
    mark = f'printf "{payload.ERASE}\\033]{head};dialect=%s;pid=%s;where=%s@%s;status=%s\\007"'
    posix = (
        "$?;unset HISTFILE;${BASH_VERSION:+eval HISTFILE=/dev/null};"
        f'\\{mark} "${{BASH_VERSION:+ba}}${{ZSH_VERSION:+z}}sh" $$'
        ' "$(id -un 2>&-||id -u)" "$(uname -n)" $x23;unset x23'
    )
    fish = f"builtin {mark} fish $fish_pid $USER $hostname $status"
    # To fish \x23 starts a comment and \n ends it. To the others they are x23 and n, which makes
    # an assignment of the first and leaves the second inside a comment.
    return place.type(f" 'eval' \\x23='{posix} #'\\n'{fish}'")
