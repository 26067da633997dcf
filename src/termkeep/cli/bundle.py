"""`termkeep bundle`."""

import os
import shutil
import tarfile
import tempfile
from pathlib import Path

from termkeep.api.errors import InvalidArgs
from termkeep.bundle import building
from termkeep.cli import console
from termkeep.cli.arguments import Parser
from termkeep.client.route import Route

_ABOUT = [
    "Build a termkeep for Linux that needs no Python, and print its path.",
    "It runs from any folder, a read-only one too, on this kind of processor. With no path it is "
    "only built in the cache, from where `remote add --install` sends it.",
]


def main(route: Route, argv: list[str]) -> int:
    parser = Parser("bundle", _ABOUT, ("bundle dist/termkeep", "bundle termkeep.tar.gz"))
    parser.add_argument("path", nargs="?", help="A new folder, or a file that ends in .tar.gz.")
    given = parser.parse_args(argv).path
    path = Path(given or "").absolute()
    if given and not given.endswith((".tar.gz", ".tgz")):
        _unpack_to(path)
    elif given:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(building.archive(), path)
    else:
        path = building.archive()
    console.write(f"{path}\n")
    return 0


def _unpack_to(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidArgs(f"{folder} is there already.", "Remove it, or name a new folder.")
    archive = building.archive()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, tarfile.open(archive) as packed:
        # It is our own archive. Python before 3.11.4 takes no `filter` argument.
        packed.extraction_filter = lambda member, _: member
        packed.extractall(scratch)
        os.replace(Path(scratch, building.TOP), folder)
