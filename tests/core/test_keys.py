import pytest

from termkeep.api.errors import InvalidArgs
from termkeep.core.keys import CTRL_BREAK, ENTER, Key, Mouse, parse_keys, parse_mouse


@pytest.mark.parametrize(
    ("spellings", "key"),
    [
        (["Enter", "ENTER", "return", "C-m", "\n"], ENTER),
        (["C-c", "c-C", "ctrl-c", "Ctrl+C", "control-c", "\x03"], Key("c", ctrl=True)),
        (["ctrl-break", "Ctrl+Break"], CTRL_BREAK),
        (["Esc", "escape", "C-["], Key("Esc")),
        (["BackTab", "S-Tab", "shift+tab", "BTab"], Key("Tab", shift=True)),
        (["PageUp", "page-up", "page_up", "PgUp", "PPage"], Key("PageUp")),
        (["Space", " "], Key(" ")),
        (["C-M-S-Up", "shift+alt+ctrl+ArrowUp"], Key("Up", ctrl=True, alt=True, shift=True)),
        (["f12"], Key("F12")),
        (["C--", "ctrl+-"], Key("-", ctrl=True)),
        (["alt-+", "alt++"], Key("+", alt=True)),
        (["G"], Key("G")),
        (["日"], Key("日")),
        (["text:C-c Enter", "TEXT:C-c Enter"], Key("C-c Enter", literal=True)),
    ],
)
def test_spellings_name_the_same_key(spellings, key):
    assert parse_keys(spellings) == [key] * len(spellings)


@pytest.mark.parametrize("name", ["", "Entr", "F13", "F0", "C-", "Break", "super-x"])
def test_an_unknown_key_lists_the_vocabulary(name):
    with pytest.raises(InvalidArgs) as error:
        parse_keys(["Up", name])
    assert repr(name) in error.value.message
    assert "PageDown" in error.value.hint


@pytest.mark.parametrize(
    ("spec", "mouse"),
    [
        ("click 3,10", Mouse("click", ((3, 10),))),
        (" Double-Click  3, 10", Mouse("double-click", ((3, 10),))),
        ("click Save as", Mouse("click", ("Save as",))),
        ("right-click text:1,000", Mouse("right-click", ("1,000",))),
        ("drag 3,10 5,20", Mouse("drag", ((3, 10), (5, 20)))),
        ("scroll-up", Mouse("scroll-up", ())),
        ("scroll-down 0,0", Mouse("scroll-down", ((0, 0),))),
    ],
)
def test_mouse_actions(spec, mouse):
    assert parse_mouse(spec) == mouse


@pytest.mark.parametrize("spec", ["", "click", "click text:", "drag 1,2", "poke 1,2"])
def test_a_bad_mouse_action_shows_good_ones(spec):
    with pytest.raises(InvalidArgs, match="click 3,10"):
        parse_mouse(spec)
