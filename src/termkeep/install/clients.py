"""What differs from one MCP client to the next."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from termkeep.api.errors import InvalidArgs
from termkeep.host.applications import desktop_folder, folder_from
from termkeep.host.paths import directory

SCOPES = ("user", "project")
SHARED_SKILLS = ".agents/skills"


@dataclass(frozen=True, kw_only=True)
class Client:
    name: str
    title: str
    aliases: tuple[str, ...] = ()
    program: str
    # Its own folder, and per scope the files that it reads: the one to create comes first.
    folder: Path
    files: dict[str, list[Path]]
    key: str = "mcpServers"
    type: str | None = None
    env_key: str = "env"
    # `command` is a list that includes the arguments.
    joins_args: bool = False
    # How an entry passes on the client's own TERMKEEP_TOKEN: as a value, or in a list of names.
    token_reference: str | None = None
    passed_names_key: str | None = None
    # The scopes that `mcp add` and `mcp remove` reach, with the options that select each.
    command_scopes: dict[str, list[str]] | None = None
    # `mcp add` wants `--` after the program instead of before it.
    dashes_follow_program: bool = False
    plain_json_only: bool = False
    # Per scope, the folder that it takes skills from.
    skills: dict[str, Path]

    @property
    def is_present(self) -> bool:
        return bool(shutil.which(self.program)) or self.folder.exists()


def shared_skills() -> dict[str, Path]:
    return {"user": Path.home() / SHARED_SKILLS, "project": Path(directory()) / SHARED_SKILLS}


def all_clients() -> list[Client]:
    home, here = Path.home(), Path(directory())
    by_option = {scope: ["--scope", scope] for scope in SCOPES}
    claude = folder_from("CLAUDE_CONFIG_DIR", ".claude")
    codex = folder_from("CODEX_HOME", ".codex")
    gemini = folder_from("GEMINI_CLI_HOME", "") / ".gemini"
    opencode = folder_from("XDG_CONFIG_HOME", ".config") / "opencode"
    opencode_names = ("opencode.jsonc", "opencode.json")
    vscode, desktop = desktop_folder("Code"), desktop_folder("Claude")
    return [
        Client(
            name="claude-code",
            title="Claude Code",
            aliases=("claude",),
            program="claude",
            folder=claude,
            files={
                "user": [folder_from("CLAUDE_CONFIG_DIR", "") / ".claude.json"],
                "project": [here / ".mcp.json"],
            },
            type="stdio",
            token_reference="${TERMKEEP_TOKEN}",
            command_scopes=by_option,
            plain_json_only=True,
            skills={"user": claude / "skills", "project": here / ".claude/skills"},
        ),
        Client(
            name="codex",
            title="Codex",
            aliases=("codex-cli", "openai-codex"),
            program="codex",
            folder=codex,
            files={"user": [codex / "config.toml"], "project": [here / ".codex/config.toml"]},
            key="mcp_servers",
            passed_names_key="env_vars",
            command_scopes={"user": []},
            skills=shared_skills(),
        ),
        Client(
            name="gemini",
            title="Gemini CLI",
            program="gemini",
            folder=gemini,
            files={"user": [gemini / "settings.json"], "project": [here / ".gemini/settings.json"]},
            token_reference="${TERMKEEP_TOKEN}",
            command_scopes=by_option,
            dashes_follow_program=True,
            skills=shared_skills(),
        ),
        Client(
            name="cursor",
            title="Cursor",
            aliases=("cursor-agent",),
            program="cursor",
            folder=home / ".cursor",
            files={"user": [home / ".cursor/mcp.json"], "project": [here / ".cursor/mcp.json"]},
            type="stdio",
            token_reference="${env:TERMKEEP_TOKEN}",
            skills=shared_skills(),
        ),
        Client(
            name="vscode",
            title="VS Code",
            aliases=("code", "visual-studio-code"),
            program="code",
            folder=vscode,
            files={"user": [vscode / "User/mcp.json"], "project": [here / ".vscode/mcp.json"]},
            key="servers",
            type="stdio",
            token_reference="${env:TERMKEEP_TOKEN}",
            skills=shared_skills(),
        ),
        Client(
            name="opencode",
            title="opencode",
            program="opencode",
            folder=opencode,
            files={
                "user": [opencode / name for name in opencode_names],
                "project": [
                    at / name for at in (here, here / ".opencode") for name in opencode_names
                ],
            },
            key="mcp",
            type="local",
            env_key="environment",
            joins_args=True,
            token_reference="{env:TERMKEEP_TOKEN}",
            skills=shared_skills(),
        ),
        Client(
            name="claude-desktop",
            title="Claude Desktop",
            aliases=("desktop",),
            program="claude-desktop",
            folder=desktop,
            files={"user": [desktop / "claude_desktop_config.json"]},
            plain_json_only=True,
            skills={},
        ),
    ]


def find_client(spelling: str) -> Client:
    clients = all_clients()
    for client in clients:
        if _letters(spelling) in map(_letters, (client.name, client.title, *client.aliases)):
            return client
    raise InvalidArgs(
        f"There is no client {spelling!r}.",
        f"The clients are {', '.join(client.name for client in clients)}. "
        "For any other, `termkeep install --print` shows an entry to paste.",
    )


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
