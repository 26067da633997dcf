"""Test data: the project's own cases, and public recordings kept beside the checkout."""

import json
from pathlib import Path

TESTS = Path(__file__).parents[1]
RECORDINGS = TESTS.parents[1] / "shared" / "recordings"


def cases(name):
    return json.loads((TESTS / "cases" / f"{name}.json").read_text("utf-8"))["cases"]
