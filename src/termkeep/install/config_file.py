"""A client's file, and the entries for MCP servers in it."""

import json
import tomllib
from pathlib import Path
from typing import Any

from termkeep.api.errors import InvalidArgs
from termkeep.core import jsonc
from termkeep.host.applications import replace_file
from termkeep.install import toml

Entry = dict[str, Any]
_BOM = "\ufeff"
_UNTOUCHED = "and run this again; the file is untouched."
_BY_HAND = "The file is untouched. Edit it by hand; --print shows the entry."
_JSON_FIXES = {
    "Expecting ',' delimiter": "Add the comma or closing bracket that is missing before it",
    "Expecting property name enclosed in double quotes": 'Write a "key" or a closing brace there',
    "Invalid \\escape": "Double each backslash",
    "Extra data": "Remove what follows the last brace",
}


class ConfigFile:
    """Reads `path` at once. `key` names the object that holds the servers."""

    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self.key = key
        self._format = toml if path.suffix == ".toml" else jsonc
        self._content = self._read()
        text = self._decode()
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._text = text.removeprefix(_BOM)
        self._data = self._object(self._parse(), "the top level")
        self._servers = self._object(self._data.get(key, {}), f"`{key}`")

    @property
    def is_plain_json(self) -> bool:
        return not self._bom and jsonc.is_plain(self._text)

    def get(self, name: str) -> Entry | None:
        if name not in self._servers:
            return None
        entry = self._object(self._servers[name], f"`{self.key}.{name}`")
        for key in entry.keys() & {"env", "environment"}:
            self._object(entry[key], f"`{self.key}.{name}.{key}`")
        if not isinstance(entry.get("env_vars", []), list):
            raise InvalidArgs(
                f"In {self.path}, `{self.key}.{name}.env_vars` is not a list.",
                f"Make it `[]` {_UNTOUCHED}",
            )
        return entry

    def save(self, name: str, entry: Entry | None, private: bool = False) -> None:
        """Changes only the values that differ. None removes the entry."""
        text = self._changed(self._text, (self.key, name), self.get(name), entry)
        if text == self._text:
            return
        servers = self._servers | {name: entry}
        if entry is None:
            del servers[name]
        if not self._means(text, self._data | {self.key: servers}):
            raise InvalidArgs(f"{self.path} is laid out in a way that cannot be kept.", _BY_HAND)
        if self._read() != self._content:
            raise InvalidArgs(f"Another program has just changed {self.path}.", "Run this again.")
        write(self.path, (self._bom + text).encode(), private)

    def _changed(self, text: str, path: tuple[str, ...], old: Any, new: Any) -> str:
        if old == new:
            return text
        if new is None:
            return str(self._format.drop(text, path))
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return str(self._format.put(text, path, new))
        # Additions first: a table of dotted keys ends with its last key.
        for key in new | old:
            text = self._changed(text, (*path, key), old.get(key), new.get(key))
        return text

    def _means(self, text: str, data: Entry) -> bool:
        try:
            # A TOML table with nothing in it may have no line of its own.
            return bool({self.key: {}} | self._format.parse(text) == data)
        except ValueError:
            return False

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise InvalidArgs(f"Cannot read {self.path}: {error.strerror}.", _BY_HAND) from None

    def _decode(self) -> str:
        try:
            return self._content.decode()
        except UnicodeDecodeError as error:
            line = self._content.count(b"\n", 0, error.start) + 1
            raise InvalidArgs(
                f"{self.path}, line {line}, is not UTF-8.", f"Save it as UTF-8 {_UNTOUCHED}"
            ) from None

    def _parse(self) -> Any:
        try:
            return self._format.parse(self._text)
        except json.JSONDecodeError as error:
            cause = f"{error.msg} (at line {error.lineno}, column {error.colno})"
            fix = _JSON_FIXES.get(error.msg, "Correct that line")
        except tomllib.TOMLDecodeError as error:
            last_line = f"line {len(self._text.splitlines())}"
            cause, fix = str(error).replace("end of document", last_line), "Correct that line"
        raise InvalidArgs(f"{self.path} cannot be parsed: {cause}.", f"{fix} {_UNTOUCHED}")

    def _object(self, value: Any, place: str) -> Entry:
        if not isinstance(value, dict):
            raise InvalidArgs(
                f"In {self.path}, {place} is not an object.", f"Make it `{{}}` {_UNTOUCHED}"
            )
        return value


def snippet(path: Path, data: Entry) -> str:
    """`data` in the format of the file at `path`."""
    return toml.dump(data) if path.suffix == ".toml" else jsonc.dump(data)


def write(path: Path, content: bytes, private: bool = False) -> None:
    try:
        replace_file(path, content, private)
    except OSError as error:
        raise InvalidArgs(f"Cannot write {path}: {error.strerror}.", _BY_HAND) from None
