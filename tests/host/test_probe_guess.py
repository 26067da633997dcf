"""Guesses from modes, the cursor and quiet."""

from dataclasses import replace

import pytest

from termkeep.host.interface import Asking, Modes, Page, Scene
from termkeep.host.probe.guess import Occupation, guess

COOKED = Modes(canonical=True, echo=True)
HIDDEN = Modes(canonical=True, echo=False)
RAW = Modes(canonical=False, echo=False)
BLANK = Scene(
    prompt="",
    alternate_screen=False,
    cursor_visible=True,
    bracketed_paste=False,
    quiet=0.05,
    answered=True,
    remote=False,
)


@pytest.mark.parametrize(
    ("prompt", "modes", "kind"),
    [
        (">>> ", RAW, "line"),
        ("... ", RAW, "line"),
        ("(Pdb) ", None, "line"),
        ("me@build1:~/app$ ", None, "line"),
        ("/ # ", None, "line"),
        ("build1% ", None, "line"),
        ("postgres=> ", None, "line"),
        ("irb(main):001:0> ", None, "line"),
        ("irb(main):002:1*   ", None, "line"),
        ("C:\\Users\\me>", None, "line"),
        ("PS C:\\Users\\me> ", None, "line"),
        ("Do you want to continue? [Y/n] ", COOKED, "line"),
        ("Proceed (y/n): ", None, "line"),
        ("Again: ", HIDDEN, "password"),
        ("[sudo] password for me: ***", RAW, "password"),
        ("me@build1's password: ", None, "password"),
        ("Enter passphrase for key '/home/me/.ssh/id': ", None, "password"),
        ("Go on? ", Modes(canonical=False, echo=True), "keys"),
        ("Press any key to continue . . . ", None, "keys"),
        ("--More--(5%)", None, "keys"),
    ],
)
def test_a_clear_prompt_needs_a_moment_of_quiet(prompt, modes, kind):
    scene = replace(BLANK, prompt=prompt)
    assert guess(scene, modes) == Asking(kind, certain=False)
    assert guess(replace(scene, quiet=0.001), modes) is None


@pytest.mark.parametrize("modes", [COOKED, HIDDEN, RAW, None])
@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "Building...",
        "Downloading 45% ",
        "[=====> ",
        "######## ",
        "⠙ Resolving",
        "12.5 MB",
        "3/9 ",
    ],
)
def test_progress_is_never_a_prompt(prompt, modes):
    assert guess(replace(BLANK, prompt=prompt, quiet=600), modes) is None


@pytest.mark.parametrize(
    ("prompt", "modes", "kind"),
    [
        ("Name: ", COOKED, "line"),
        ("Password: ", COOKED, "line"),
        ("Your name", RAW, "line"),
        ("        │   <  ", None, "keys"),
    ],
)
def test_weak_evidence_needs_longer(prompt, modes, kind):
    scene = replace(BLANK, prompt=prompt)
    assert guess(scene, modes) is None
    assert guess(replace(scene, quiet=5), modes) == Asking(kind, certain=False)


def test_the_screen_from_before_the_input_does_not_count_at_once():
    scene = replace(BLANK, prompt=">>> ", answered=False, quiet=0.5)
    assert guess(scene, None) is None
    assert guess(replace(scene, quiet=5), None) == Asking("line", certain=False)


def test_bracketed_paste_vouches_for_any_prompt():
    scene = replace(BLANK, prompt="~/app on main 🚀 ")
    assert guess(scene, None) is None
    assert guess(replace(scene, bracketed_paste=True), None) == Asking("line", certain=False)


def test_the_alternate_screen_takes_keys_unless_it_is_in_line_mode():
    scene = replace(BLANK, alternate_screen=True)
    assert guess(scene, RAW) == guess(scene, None) == Asking("keys", certain=False)
    assert guess(replace(scene, quiet=600), COOKED) is None


def below(*lines, new=True):
    """The cursor on the empty line below these."""
    page = Page(list(lines), len(lines), len(lines) * new)
    return replace(BLANK, page=lambda: page, quiet=5)


@pytest.mark.parametrize("modes", [COOKED, None])
@pytest.mark.parametrize(
    "lines",
    [
        ["Press Enter to continue"],
        ["Enter name:"],
        ["Username:"],
        ["Do you want to go on? [y/N]"],
        ["Done. Please type the code that was sent to you"],
        ["Which one?", " 1) red", " 2) green", ""],
    ],
)
def test_a_question_on_a_line_of_its_own(lines, modes):
    assert guess(below(*lines), modes) == Asking("line", certain=False)
    assert guess(below(*lines, new=False), modes) is None


@pytest.mark.parametrize("modes", [COOKED, RAW, None])
@pytest.mark.parametrize(
    "lines",
    [
        ["Installing packages:"],
        ["Available on:"],
        ["Press CTRL+C to quit"],
        ["  ➜  press h + enter to show help"],
        ["Type checking in progress..."],
        ["Input file is data.csv"],
        ["SELECT id FROM users WHERE name = ?"],
        ["Continue?", "yes"],
    ],
)
def test_what_servers_and_builds_end_on_is_no_question(lines, modes):
    assert guess(below(*lines), modes) is None


@pytest.mark.parametrize(
    "prompt", ["Migrating: ", "Checking the disk: ", "tests/test_api.py ", "⠋ Is it ready?"]
)
def test_the_name_of_a_step_is_no_prompt(prompt):
    assert guess(replace(BLANK, prompt=prompt, quiet=600), None) is None


@pytest.mark.parametrize(
    ("prompt", "kind"),
    [
        ("? Enter your password", "password"),
        ("? Anything [input is masked]", "password"),
        ("Password: (press TAB for no echo) ", "password"),
        ("GITHUB_TOKEN: ", "password"),
        ("Mot de passe : ", "password"),
        ("请输入密码：", "password"),
        ("Code: *****", "password"),
        ("Path of the password file: ", "line"),
        ("Save the password? [y/N] ", "line"),
        ("Do you have a token? ", "line"),
        ("Most tokens: ", "line"),
    ],
)
def test_a_secret_is_told_from_a_question_about_one(prompt, kind):
    assert guess(replace(BLANK, prompt=prompt, quiet=5), None).kind == kind


@pytest.mark.parametrize(
    ("prompt", "modes", "occupation", "asks"),
    [
        ("", COOKED, Occupation.IDLE_SHELL, True),
        ("", COOKED, Occupation.FILTERING, True),
        ("Name: ", COOKED, Occupation.OCCUPIED, False),
        ("Sure? ", COOKED, Occupation.OCCUPIED, True),
        ("Sure? ", COOKED, Occupation.COMPUTING, False),
        ("Sure? ", COOKED, Occupation.DEAF, False),
        (">>> ", RAW, Occupation.COMPUTING, True),
    ],
)
def test_the_process_table_outweighs_the_screen(prompt, modes, occupation, asks):
    assert bool(guess(replace(BLANK, prompt=prompt, quiet=5), modes, occupation)) == asks
