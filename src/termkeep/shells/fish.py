"""fish 3 and 4."""

from pathlib import Path

from termkeep.shells.dialect import Dialect, escape, in_lines
from termkeep.shells.sh import read_lines


def quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


class Fish(Dialect):
    name = "fish"
    script = "hooks.fish"
    # Ctrl-] and a letter. fish 4 drops escape sequences that it does not know.
    run_file = b"\x1df"
    run_payload = b"\x1dp"
    wrapper_width = len(" __tk_begin; eval $__tk_code; __tk_end")

    def launch(
        self, path: str, folder: Path, nonce: str, env: dict[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        script = folder / self.script
        self.write(script, self.hooks(nonce, 0, folder))
        return [path, "-i", "-C", f"source {quote(str(script))}"], env

    def assign(self, **values: str) -> str:
        return "".join(f"set -g __tk_{name} {quote(value)}\n" for name, value in values.items())

    def environment(self, env: dict[str, str]) -> str:
        return "".join(f"{name}={quote(value)} " for name, value in env.items())

    def encode(self, code: str) -> bytes:
        return in_lines(escape(code))

    def hooks(self, nonce: str, shell: int, folder: Path | None) -> str:
        # fish's own `read` is a line editor, so sh reads payloads.
        reader = self.assign(reader=read_lines(f"133;feed;tk={nonce}.{shell}"))
        return reader + super().hooks(nonce, shell, folder)

    def bootstrap(self, feed: str) -> str:
        return f" builtin printf %b (command sh -c {quote(read_lines(feed))}) | builtin source"
