"""fish 3 and 4."""

from pathlib import Path

from termkeep.shells.dialect import Delivery, Dialect, Place, Submission, renew_status
from termkeep.shells.multiplexers import block
from termkeep.shells.payload import ERASE, in_lines, read_lines
from termkeep.shells.syntax import facts


def quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


class Fish(Dialect):
    name = "fish"
    script = "hooks.fish"
    # Ctrl-] and a letter. fish 4 drops escape sequences that it does not know.
    run_file = b"\x1df"
    run_payload = b"\x1dp"
    wrapper_width = len(" eval $__tk_run")
    clears_all_lines = True

    def launch(
        self, path: str, folder: Path, nonce: str, env: dict[str, str], start_up: bool = True
    ) -> tuple[list[str], dict[str, str]]:
        script = folder / self.script
        self.prepare(script, self.hooks(nonce, 0, folder))
        options = ["-i"] if start_up else ["-i", "--no-config"]
        return [path, *options, "-C", f"source {quote(str(script))}"], block(env, folder)

    def submit(self, submission: Submission, folder: Path | None) -> Delivery:
        if folder:
            renew_status(folder)  # fish can append to it, but not overwrite it
        return super().submit(submission, folder)

    def assign(self, **values: str) -> str:
        return "".join(f"set -g __tk_{name} {quote(value)}\n" for name, value in values.items())

    def environment(self, env: dict[str, str]) -> str:
        return "".join(f"{name}={quote(value)} " for name, value in env.items())

    def extras(self, submission: Submission) -> dict[str, str]:
        return facts(submission.command)

    def encode(self, request: str) -> bytes:
        return in_lines(request)

    def hooks(self, nonce: str, shell: int, folder: Path | None) -> str:
        # fish's own `read` is a line editor, so sh reads payloads.
        reader = self.assign(reader=read_lines(nonce, shell))
        return reader + super().hooks(nonce, shell, folder)

    def install(self, nonce: str, shell: int, place: Place) -> Delivery:
        reader = quote(read_lines(nonce, shell, ERASE))
        line = f" builtin printf %b (command sh -c {reader}) | builtin source"
        return Delivery(place.type(line), in_lines(self.hooks(nonce, shell, None)))
