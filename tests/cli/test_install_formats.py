"""Edits to JSON with comments, and to TOML, in every layout that people write."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termkeep.core import jsonc
from termkeep.install import toml
from termkeep.install.config_file import ConfigFile

ENTRY = {"command": 'C:\\a "b" é', "args": ["mcp"], "env": {"A": "//"}}
_GAPS = st.lists(
    st.sampled_from([" ", "\n", "\r\n  ", "\t", '// KEEP "a, }\n', "/* KEEP ,{ \n*/"]), max_size=2
).map("".join)
_LEAVES = ["1e+5", '"a//b"', '"/*,}\\""', "[1,]", "[ ]", "null", '"\\\\"']


@st.composite
def objects(draw, values):
    members = [
        f'{draw(_GAPS)}"{key}"{draw(_GAPS)}:{draw(_GAPS)}{draw(value)}{draw(_GAPS)}'
        for key, value in draw(st.permutations(list(values.items())))
        if draw(st.booleans())
    ]
    comma = draw(st.sampled_from(["", ","])) if members else ""
    return "{" + ",".join(members) + comma + draw(_GAPS) + "}"


_LEAF = st.sampled_from(_LEAVES)
_SERVERS = objects({"a": _LEAF, "tk": st.just('{"command": "old"}'), "b": _LEAF})


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(_GAPS, objects({"x": _LEAF, "servers": _SERVERS, "y": _LEAF}), _GAPS)
def test_json_edits_keep_all_other_values_and_comments(before, body, after):
    text = before + body + after
    data = jsonc.parse(text)
    others = {key: value for key, value in data.get("servers", {}).items() if key != "tk"}
    added = jsonc.put(text, ("servers", "tk"), ENTRY)
    assert jsonc.parse(added) == data | {"servers": others | {"tk": ENTRY}}
    assert added.count("KEEP") == text.count("KEEP")
    removed = jsonc.drop(added, ("servers", "tk"))
    assert jsonc.parse(removed) == data | {"servers": others}
    if "tk" not in data.get("servers", {}):
        assert removed.count("KEEP") == text.count("KEEP")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"s": {"a": 1}}', '{"s": {"a": 1, "k": [2]}}'),
        ('{\r\n "s": {\n  "a": 1\n }}', '{\r\n "s": {\n  "a": 1,\r\n  "k": [\r\n   2\r\n  ]\n }}'),
        ('{"s": { "a": 1, }}', '{"s": { "a": 1, "k": [2], }}'),
        ('{\n "s": {}\n}', '{\n "s": {\n  "k": [\n   2\n  ]\n }\n}'),
        (
            '{\n\t"s": {\n\t\t"a": 1 // one\n\t\t// "b": 2\n\t}\n}',
            '{\n\t"s": {\n\t\t"a": 1, // one\n\t\t// "b": 2\n\t\t"k": [\n\t\t\t2\n\t\t]\n\t}\n}',
        ),
    ],
)
def test_json_additions_follow_the_files_style(before, after):
    assert jsonc.put(before, ("s", "k"), [2]) == after
    assert jsonc.drop(after, ("s", "k")) == before


@pytest.mark.parametrize("text", ["", " \n", "// nothing yet", "/* a */\n"])
def test_an_empty_json_file(text):
    added = jsonc.put(text, ("s", "k"), 1)
    assert added.startswith(text) and json.loads(added[len(text) :]) == {"s": {"k": 1}}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only this",
        "[s]\n",
        's = { a = { command = "a" } } # inline\n',
        "s = {}\n",
        's.a.command = "a"\n[other]\n',
        '[s]\na = { command = "a" }\n\n# about b\n[b]\n',
        "[[x]]\nn = 1\n[s.a]\n[[x]]\nn = 2\n\n\n",
        'text = """\n[s.tk]\n"""\nrows = [\n  [1],\n]\n',
    ],
)
def test_toml_add_update_and_remove(tmp_path, text):
    path = tmp_path / "config.toml"
    path.write_text(text)
    for entry in ({"command": "old"}, ENTRY, ENTRY | {"env": {"B": "c"}, "env_vars": ["X"]}, None):
        ConfigFile(path, "s").save("tk", entry)
        assert toml.parse(path.read_text()).get("s", {}).get("tk") == entry
    assert path.read_text() == text


@pytest.mark.parametrize(
    "ours",
    [
        '[s.tk]\ncommand = "old"\n\n[s.tk.env]\nZ = "z"\n',
        '[ s . "tk" ] # ours\ncommand = "old"\nenv.Z = "z"\n',
        '[s]\ntk = { command = "old", env = { Z = "z" } }\n',
        '[s]\ntk.command = "old"\ntk.args = []\n',
    ],
)
def test_toml_entries_written_by_hand(tmp_path, ours):
    path, rest = tmp_path / "config.toml", '\n# about b\n[s.b]\ncommand = "b"\n'
    for entry in (ENTRY, None):
        path.write_text(ours + rest)
        ConfigFile(path, "s").save("tk", entry)
        assert toml.parse(path.read_text())["s"].get("tk") == entry
        assert path.read_text().count(rest) == 1
