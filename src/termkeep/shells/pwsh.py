"""PowerShell 7, and Windows PowerShell 5.1."""

import base64
from pathlib import Path

from termkeep.api.wire import to_bytes
from termkeep.shells.dialect import Delivery, Dialect, Place, read_script

ERASE = "$([char]27)[ROWSA`r$([char]27)[J"  # for a line that `Place.type` enters
_LONGEST_COMMAND = 20_000  # in base64 it has to fit Windows' 32,767 characters
_UTF8 = (
    "$OutputEncoding = [Text.UTF8Encoding]::new($false); "
    "[Console]::InputEncoding = [Console]::OutputEncoding = $OutputEncoding; "
)
# Left to itself, PowerShell exits with 1 whatever code a program failed with. 5.1 also takes a
# program's redirected stderr for a failure.
_PASS_ON_CODE = (
    "if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE };"
    " if ($Error.Count -and $Error[0].FullyQualifiedErrorId -like 'NativeCommandError*')"
    " { exit 0 }; exit 1 }"
)


def _base64(text: str) -> str:
    return base64.b64encode(to_bytes(text)).decode()


def _literal(text: str) -> str:
    """An expression for any text that is ASCII and has no character to quote."""
    return f"[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{_base64(text)}'))"


def _evaluate(expression: str) -> str:
    """Code that runs, at top level, the text that an expression gives."""
    return f". ([scriptblock]::Create({expression}))"


def _source(path: Path) -> str:
    """Code that runs a file's text, which no execution policy forbids."""
    return _evaluate(f"[IO.File]::ReadAllText({_literal(str(path))})")


class Pwsh(Dialect):
    name = "pwsh"
    script = "hooks.ps1"
    listens = True
    # Ctrl-O and a letter. An escape sequence would be taken for the answer to a cursor query.
    run_file = b"\x0ff"
    run_payload = b"\x0fp"
    wrapper_width = 1  # only the cursor
    clears_all_lines = True

    def launch(
        self, path: str, folder: Path, nonce: str, env: dict[str, str], start_up: bool = True
    ) -> tuple[list[str], dict[str, str]]:
        script = folder / self.script
        self.prepare(script, self.hooks(nonce, 0, folder))
        return [path, "-NoLogo", "-NoExit", "-Command", _source(script)], env

    @staticmethod
    def needs_file(command: str) -> bool:
        return len(to_bytes(command)) > _LONGEST_COMMAND

    @classmethod
    def one_shot(cls, path: str, command: str, folder: Path) -> list[str]:
        code = f"{command}\n\n{_PASS_ON_CODE}"
        if not cls.needs_file(command):
            return [path, "-Command", _UTF8 + _evaluate(_literal(code))]
        script = folder / "command"
        script.write_bytes(to_bytes(code))
        return [path, "-Command", _UTF8 + _source(script)]

    def assign(self, **values: str) -> str:
        # Data, not code: compiling a script for each command would take milliseconds.
        return "".join(f"{name} {_base64(value)}\n" for name, value in values.items())

    def hooks(self, nonce: str, shell: int, folder: Path | None) -> str:
        state = f"id = '{nonce}.{shell}'; folder = {_literal(str(folder or ''))}"
        return f"$global:__tk = @{{ {state} }}\n{read_script(self.script)}"

    def environment(self, env: dict[str, str]) -> str:
        return "".join(f"{name}={value}\0" for name, value in env.items())

    def encode(self, request: str) -> bytes:
        return base64.b64encode(request.encode("ascii")) + b"^"

    def install(self, nonce: str, shell: int, place: Place) -> Delivery:
        line = (
            f' & {{ [Console]::Write("{ERASE}$([char]27)]133;feed;tk={nonce}.{shell}$([char]7)");'
            " $t = -join @(while (($c = [Console]::ReadKey($true).KeyChar) -ne '^') { $c });"
            " $t = [Convert]::FromBase64String($t);"
            " Invoke-Expression ([Text.Encoding]::ASCII.GetString($t)) }"
        )
        return Delivery(place.type(line), self.encode(self.hooks(nonce, shell, None)))
