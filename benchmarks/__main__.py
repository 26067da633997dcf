"""Installs termkeep and its peers, then measures in the environment of termkeep's wheel."""

import argparse
import os

from benchmarks import install
from benchmarks.sections import SECTIONS

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="section", help=", ".join(SECTIONS))
parser.add_argument("--write", action="store_true", help="save the results and update the docs")
parser.add_argument("--seed", type=int, default=1, help="picks the inputs")
parser.add_argument("--installed", action="store_true", help="use what the last run installed")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"no section {min(unknown)!r}; there are {', '.join(SECTIONS)}")

if options.installed and install.is_inside():
    from benchmarks.runner import run

    raise SystemExit(run(options.sections or list(SECTIONS), options.seed, options.write))

if not options.installed:
    install.everything()
python = install.program("termkeep", "python")
arguments = [*options.sections, f"--seed={options.seed}", *["--write"] * options.write]
os.chdir(install.ROOT)
os.execv(python, [python, "-m", "benchmarks", "--installed", *arguments])
