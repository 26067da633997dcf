"""How a remote is reached. This is what is stored."""

import re

from msgspec import Struct

from termkeep.api.errors import InvalidArgs

# A `--via` command may pass its environment on to the far side, so it gets only what finds one.
_FINDING = {
    *("PATH", "HOME", "USER", "LOGNAME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"),
    *("SSH_AUTH_SOCK", "KRB5CCNAME", "KUBECONFIG", "AWS_PROFILE"),
    *("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"),
    *("CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINER_SSHKEY"),
    *("APPDATA", "LOCALAPPDATA", "PATHEXT", "PROGRAMDATA", "SYSTEMROOT", "TEMP", "USERPROFILE"),
}
_NAME = re.compile(r"\w[\w.@-]{0,49}")


class Address(Struct, omit_defaults=True):
    via: str | None = None
    url: str | None = None
    token: str | None = None
    cwd: str | None = None
    env: dict[str, str] = {}
    installed: bool = False  # a bundle was sent there

    def __post_init__(self) -> None:
        if (self.via is None) == (self.url is None):
            raise ValueError('A remote needs one of "via" and "url"')


def finding_variables(env: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name in _FINDING}


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidArgs(
            f"{name[:100]!r} cannot be a remote's name.",
            "Use up to 50 letters, digits, dots, dashes and underscores.",
        )
