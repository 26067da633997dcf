"""The manual says what the product does."""

import contextlib
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import need
from support.sshd import serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]


def blocks(language):
    """Each block of the README and the recipes, under its heading."""
    text = "".join((ROOT / page).read_text("utf-8") for page in ("README.md", "docs/recipes.md"))
    sections = re.findall(r"(?ms)^## ([^\n]*)(.*?)(?=^## |\Z)", text)
    block = rf"(?ms)^```{language}\n(.*?)^```"
    return [
        pytest.param(code, id=title) for title, body in sections for code in re.findall(block, body)
    ]


@pytest.mark.parametrize("session", blocks("console"))
def test_a_session(tk, tmp_path, tmp_path_factory, monkeypatch, session):
    if "vim" in session:
        need("vim")
    steps = re.findall(r"(?ms)^\$ ([^\n]*)\n(.*?)(?=^\$ |\Z)", session)
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in steps)
    with contextlib.ExitStack() as stack:
        if "ssh" in session:
            *client, _host = stack.enter_context(serving(tmp_path_factory.mktemp("sshd"))).argv
            (tmp_path / "bin").mkdir()
            (tmp_path / "bin" / "ssh").write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
            (tmp_path / "bin" / "ssh").chmod(0o755)
            monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        printed = subprocess.run(
            ["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ).stdout.split("\0")
    for (command, shown), output in zip(steps, printed[:-1], strict=True):
        pattern = ".*".join(map(re.escape, shown.split("...")))
        assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}"


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example(tk, code):
    if "less" in code:
        need("less")
    Path("test_example.py").write_text(code)
    runner = ["-m", "pytest", "-q"] if "def test_" in code else []
    done = subprocess.run(
        [sys.executable, *runner, "test_example.py"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run scripts/reference.py"


def test_links_lead_somewhere():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert broken == []
