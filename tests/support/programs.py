"""Outside programs that tests drive."""

import shutil

import pytest


def need(program):
    """The program's path. Skips the test, naming the program, where it is missing."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")
