"""Where other applications keep their settings, and how such a file is replaced."""

import os
import stat
import sys
from pathlib import Path


def folder_from(variable: str, default: str) -> Path:
    """The folder that an environment variable names, else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default)


def desktop_folder(application: str) -> Path:
    """The settings folder of a desktop application."""
    if sys.platform == "win32":
        # A packaged (MSIX) application sees a private copy of AppData.
        packages = folder_from("LOCALAPPDATA", "AppData/Local") / "Packages"
        private = packages.glob(f"{application}_*/LocalCache/Roaming/{application}")
        return next(private, folder_from("APPDATA", "AppData/Roaming") / application)
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support" / application
    return folder_from("XDG_CONFIG_HOME", ".config") / application


def replace_file(path: Path, content: bytes, private: bool = False) -> None:
    """All or nothing. Symbolic links, the owner and, unless `private`, the permissions stay."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    if old:
        # A rename would get past a read-only file.
        path.open("ab").close()
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    mode = 0o600 if old or private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old and sys.platform != "win32":
            os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, stat.S_IMODE(old.st_mode) & (0o700 if private else 0o7777))
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
