"""The habits of REPLs, by their prompts: chiefly when a block needs an empty line to run."""

import re

# By prompt: the pasted text after which Enter only opens another line. Most REPLs do that after an
# indented line, and Python's after any line but the first.
_OPEN_ENDS = {">>> ": r"\n.+\Z"}
_INDENTED_END = r"\n[ \t].*\Z"
_CONTINUATION_PROMPT = "... "
_RELINE_PROMPTS = ("irb(", "(rdbg")


def works_in_line_mode(prompt: str) -> bool:
    """Ruby's editor does after each key, so the kernel would echo an early Enter amid its rows."""
    return prompt.startswith(_RELINE_PROMPTS)


def paste_stays_open(text: str, prompt: str) -> bool:
    return not _ends_in_string(text) and bool(
        re.search(_OPEN_ENDS.get(prompt, _INDENTED_END), text)
    )


def lines_stay_open(text: str, prompt: str) -> bool:
    """For text that is typed line by line. `prompt` is the one before its last line."""
    in_block = ":\n" in text and text.rpartition("\n")[2].startswith((" ", "\t"))
    return prompt == _CONTINUATION_PROMPT and in_block and not _ends_in_string(text)


def _ends_in_string(text: str) -> bool:
    return bool(text.count('"""') % 2 or text.count("'''") % 2)
