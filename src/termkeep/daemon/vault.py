"""What must outlive a daemon and never touch our files: secrets, variables and credentials."""

import asyncio
import json
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from termkeep.api.errors import InvalidArgs, NotFound, TooLarge
from termkeep.api.wire import to_bytes
from termkeep.core.masking import MIN_SECRET_LENGTH, Secrets
from termkeep.daemon import timing
from termkeep.daemon.loading import load
from termkeep.host.interface import Keeper

PREFIX = "secret:"
MAX_SECRET = 16 * 1024
MAX_SECRETS = 256
_MAX_REMEMBERED_ENV = 64 * 1024
# Not the loop's own threads, which a keyring that does not answer would keep from every reply.
_KEYRING_THREAD = ThreadPoolExecutor(1)


class Vault:
    """Everything here is kept in the keeper's memory, which hands it to the next daemon."""

    def __init__(self, keeper: Keeper, home: Path) -> None:
        self._keeper = keeper
        self._service = f"termkeep {home}"
        # A keyring cannot list its entries, so their names are kept here.
        self._index = home / "saved-secrets"
        self.saved = set(self._index.read_text("utf-8").split() if self._index.exists() else ())
        kept = json.loads(keeper.blob or b"{}")
        self._values: dict[str, str] = kept.get("secrets", {})
        self.envs: dict[str, dict[str, str]] = kept.get("envs", {})  # by terminal id
        self.slots: dict[str, Any] = kept.get("slots", {})  # for other parts of the daemon
        self.secrets = Secrets(map(to_bytes, self._values.values()))
        self._unloaded = self.saved - self._values.keys()

    @property
    def names(self) -> list[str]:
        return sorted(self._values.keys() | self.saved)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._values.keys() - self.saved)

    @property
    def is_loaded(self) -> bool:
        return not self._unloaded

    def mask(self, text: str) -> str:
        return self.secrets.mask_text(text)

    async def put(self, name: str, value: str, save: bool) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII):
            raise InvalidArgs(
                f"{name[:100]!r} is no name for a secret.", "Use letters, digits, _.-"
            )
        if len(value) < MIN_SECRET_LENGTH:
            raise InvalidArgs(
                f"A secret of under {MIN_SECRET_LENGTH} characters cannot be masked safely.",
                "Use a longer one, or type it yourself with `termkeep attach`.",
            )
        if len(value) > MAX_SECRET or len({*self.names, name}) > MAX_SECRETS:
            raise TooLarge(
                f"The limit is {MAX_SECRETS} secrets of {MAX_SECRET} characters each.",
                "Remove some, or keep a large key in a file.",
            )
        # A saved secret stays saved, or its old value would come back after a reboot.
        if save or name in self.saved:
            await _in_keyring(
                lambda keyring: keyring.set_password(self._service, name, value),
                "Nothing was stored.",
                "Unlock or install one. Without --save, a new name is held in memory only.",
            )
            self._write_index(self.saved | {name})
        self._values[name] = value
        self._unloaded.discard(name)
        self._keep_secrets()

    async def remove(self, name: str) -> None:
        if name not in self.names:
            raise self._unknown(name)
        self._values.pop(name, None)
        self._unloaded.discard(name)
        self._keep_secrets()
        if name in self.saved:
            # First, since this is the way out for someone whose keyring has gone for good.
            self._write_index(self.saved - {name})
            await _in_keyring(
                lambda keyring: (
                    keyring.get_password(self._service, name)
                    and keyring.delete_password(self._service, name)
                ),
                f"termkeep has forgotten {name}, but its entry stays there.",
                f"Delete it from the service {self._service!r} with the keyring's own program.",
            )

    async def load_saved(self, outcome: str = "Nothing ran") -> None:
        """Before any program can print one, as only what is in memory is masked.

        `outcome` says what a failure means for the caller.
        """
        while self._unloaded:
            await self._load(min(self._unloaded), outcome)

    async def _load(self, name: str, outcome: str) -> None:
        value = await _in_keyring(
            lambda keyring: keyring.get_password(self._service, name),
            f"{outcome}, as the saved secret {name} could not be masked.",
            f"The person unlocks it, or runs `termkeep secret remove {name}`.",
        )
        if value and name in self._unloaded:
            self._values[name] = value
            self._keep_secrets()
        self._unloaded.discard(name)

    async def get(self, name: str) -> str:
        await self.load_saved()
        if name not in self._values:
            raise self._unknown(name)
        return self._values[name]

    async def resolve(self, env: dict[str, str]) -> dict[str, str]:
        """`env`, with each `secret:NAME` replaced by its value."""
        return {
            key: await self.get(value.removeprefix(PREFIX)) if value.startswith(PREFIX) else value
            for key, value in env.items()
        }

    def remember_env(self, terminal: str, env: dict[str, str]) -> None:
        forgotten = self.envs.pop(terminal, None)
        if env and len(json.dumps(env)) <= _MAX_REMEMBERED_ENV:
            self.envs[terminal] = env
        if env or forgotten:
            self._keep()

    def keep_slot(self, name: str, value: Any) -> None:
        """Leave a JSON value in `slots` for the next daemon. It ends with the keeper."""
        self.slots[name] = value
        self._keep()

    def _keep_secrets(self) -> None:
        self.secrets = Secrets(map(to_bytes, self._values.values()))
        self._keep()

    def _keep(self) -> None:
        kept = {"secrets": self._values, "envs": self.envs, "slots": self.slots}
        self._keeper.keep_blob(json.dumps(kept).encode())

    def _write_index(self, saved: set[str]) -> None:
        self.saved = saved
        self._index.write_text("\n".join(sorted(saved)), "utf-8")

    def _unknown(self, name: str) -> NotFound:
        return NotFound(
            f"There is no secret named {name[:100]!r}.",
            f"Secrets: {', '.join(self.names) or 'none'}. "
            "The person adds one with `termkeep secret set NAME`.",
        )


async def _in_keyring(action: Callable[[Any], Any], outcome: str, hint: str) -> Any:
    try:
        async with asyncio.timeout(timing.KEYRING):
            return await asyncio.wrap_future(_KEYRING_THREAD.submit(action, await load("keyring")))
    except Exception as error:  # each backend has errors of its own
        cause = str(error).rstrip(".") or "it does not answer"
        raise InvalidArgs(f"The system keyring cannot be used: {cause}. {outcome}", hint) from None
