"""Replies about a full-screen program that the model has already seen."""

import re

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mcp_client import agent
from support.programs import need

from termkeep.api.changed_rows import SeenScreens, changed_rows


def apply(rows, changes):
    """What a model would take the screen to be."""
    heading, *lines = changes.split("\n")
    rows = dict(enumerate(rows))
    if moved := re.match(r"\[rows (\d+)-(\d+) moved (up|down) (\d+)", heading):
        by = int(moved[4]) * (-1 if moved[3] == "up" else 1)
        rows |= {row + by: rows.get(row, "") for row in range(int(moved[1]), int(moved[2]) + 1)}
    for line in lines:
        first, last, text = re.fullmatch(r"(\d+)(?:-(\d+))?: ?(.*)", line).groups()
        rows |= dict.fromkeys(range(int(first), int(last or first) + 1), text)
    return "\n".join(rows.get(row, "") for row in range(max(rows) + 1)).rstrip("\n")


ROWS = st.lists(st.sampled_from(["", "~", *(f"  row {n}" for n in range(30))]), min_size=1)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(ROWS, ROWS, st.integers(0, 3), st.booleans())
def test_the_changes_turn_one_screen_into_the_other(before, new, scrolled, up):
    after = before[scrolled:] + new if up else new[:scrolled] + before
    assert apply(before, changed_rows(before, after)) == "\n".join(after).rstrip("\n")


def test_padding_and_bare_borders_are_left_out():
    before = ["  ┌──────────┐", "  │ a   Apple │", "  │ b  Banana │", "x"]
    after = ["  ╔══════════╗", "  │ a      Pear     │", "  │           │", "    indented"]
    assert changed_rows(before, after) == "[changed rows]\n1: a  Pear\n2:\n3:     indented"
    assert changed_rows(after, after) == "[no row has changed]"


def first_sight(screen):
    reply = {"terminal": "t", "id": "t1", "pid": 1, "command": 1, "highlights": []}
    SeenScreens().shorten("run", {}, reply := reply | {"screen": screen})
    return reply["screen"]


def test_a_first_screen_loses_its_frames_and_keeps_trees_indents_and_bars():
    framed = [f"▊ {text:70}▎" for text in ("def f():", "    pass", "", "│   └── leaf", "███░░")]
    screen = "\n".join(["Title".center(72), "▊" + "▔" * 71 + "▎", *framed, "", "│   ├── twig"])
    assert first_sight(screen).split("\n")[1:] == [
        *("0: Title", "2: def f():", "3:     pass", "5: │   └── leaf", "6: ███░░"),
        "8: │   ├── twig",
    ]


def test_a_first_screen_that_is_mostly_text_is_exact():
    screen = "".join(f"name{n}     = 'the value of number {n}'\n" for n in range(40))
    assert first_sight(screen) == screen


MENU = "dialog --menu Fruit 30 100 20 " + " ".join(f"t{n} 'Fruit number {n}'" for n in range(40))


@pytest.mark.parametrize("presses", [1, 25])
def test_one_key_in_a_menu_is_a_short_reply(tk, presses):
    need("dialog")

    async def main():
        async with agent(tk.project) as call:
            _, whole = await call("run", command=MENU)
            for _ in range(presses):
                reply = (await call.result("send", keys=["Down"])).content[0].text
            assert f"Fruit number {presses}" in reply and len(reply.encode()) < 400
            _, screen = await call("screen")
            assert len(screen) > 2000 and screen.count("Fruit number") >= 20
            assert whole.count("Fruit number") >= 20 and len(whole) < len(screen) / 2

    anyio.run(main)


def test_a_pager_is_followed_by_its_changes_and_seen_whole_by_a_newcomer(tk):
    need("less")
    (tk.project / "text").write_text("".join(f"line {n} of the text\n" for n in range(500)))

    async def main():
        async with agent(tk.project) as call, agent(tk.project) as other:
            _, body = await call("run", terminal="t", command="less text")
            rows = body[body.index("line 0") :].split("\n")
            _, body = await call("send", terminal="t", keys=["Down"])
            changes = body[body.index("[rows ") :].rstrip("\n")
            screen = tk.read("t").screen
            assert apply(rows, changes) == screen and len(changes) < 100
            assert screen in (await other("read", terminal="t"))[1]
            await call("send", terminal="t", keys=["q"])
            assert "line 20 of" in (await call("run", terminal="t", command="less text"))[1]

    anyio.run(main)


def test_a_highlight_that_stays_is_cut_short_and_a_new_one_is_whole():
    title, item = "GNU nano 7.2 /srv/shop/orders/models.py", "Install the recommended packages too"
    screens = SeenScreens()

    def shown(*texts):
        reply = {"terminal": "t", "id": "t1", "pid": 1, "command": 1, "screen": "a row\n" * 60}
        reply["highlights"] = [{"row": n, "col": 0, "text": one} for n, one in enumerate(texts)]
        screens.shorten("send", {}, reply)
        return [one["text"] for one in reply["highlights"]]

    assert shown(title) == [title]
    assert shown(title, item) == ["GNU nano 7.2 /srv/shop/…", item]
    assert shown(title) == ["GNU nano 7.2 /srv/shop/…"]
