"""What one line of text says about a prompt."""

import re
from enum import Enum, auto


class Cue(Enum):
    COMMAND = auto()  # a shell's, REPL's or debugger's prompt: ">>> "
    QUESTION = auto()  # "Overwrite? [y/N] ", "Press any key"
    LABEL = auto()  # "Name: ", which is also how "Status: " looks
    TEXT = auto()  # anything else
    NOTHING = auto()  # an empty line, or a report of progress


# Only the end of a line is matched, which bounds the cost of every pattern here.
_TAIL = 200
_LOOSE = re.VERBOSE | re.IGNORECASE

# Node's REPL asks so for a further line. A spinner has this frame too, so it is no cue by itself.
BAR = "| "

_COMMAND = re.compile(
    r"""(?: (?<![-=>])>+ | ^\S*\w[-=]> | (?<!\#)\# | \$ | [❯➜λ»›]
          | ^[A-Za-z][\w.@-]*% | [^\d\s]\ ?% | ^%
          | ^\ *\.\.\.:? | ^In\ \[\d+\]: | ^\(+[A-Za-z][\w+-]*\)+
          | \b(?:irb|pry)\([^()]*\)[:\d]*[*"'`/\]] )\ +$
      | ^(?:PS\ )?[A-Z]:\\[^>]*>$""",
    re.VERBOSE,
)
_YES_OR_NO = r"[(\[]\s*y(?:es)?\]?\s*[/,|]\s*\[?no?\b.*[)\]]"
_QUESTION = re.compile(
    rf"[?？]\s*(?:[(\[].*[)\]])?[\s:›»]*$ | \?\.\.\.$ | ^\?\ \S | {_YES_OR_NO}[\s:]*$", _LOOSE
)
_ONE_KEY = re.compile(
    r"\b(?:press|hit) (?:any|a) key|--more--|^\(END\)|^:$|^lines \d+-\d+", re.IGNORECASE
)
_ENTER = re.compile(r"\b(?:press|hit) (?:the )?\W?(?:enter|return)\b", re.IGNORECASE)
_LABEL = re.compile(r"[:：]\s*(?:[(\[].*[)\]]\s*)?$|\w \[[^\]]*\] $")
_PROGRESS = re.compile(
    r"(?:\.\.|…)\s*$|\d ?%|\d/\d|\d ?[kMG]i?B\b|[\u2800-\u28ff█▏▎▍▌▋▊▉━]|[=#]{3}|^\W*$"
)
_SPINNER = re.compile(r"\s*[\u2801-\u28ff◐◓◑◒] ")
# "Downloading: " is followed by its result. A default in brackets makes a question of it again.
_WORK = re.compile(
    r"""^\W*(?:re-?|un)?(?:analy[sz]|apply|backing|build|check|clean|clon|compil|compress|comput
        |configur|connect|convert|copy|creat|delet|deploy|download|export|extract|fetch|generat
        |import|index|initiali[sz]|install|link|load|migrat|pack|pars|prepar|process|pull|push
        |read|remov|render|resolv|restor|runn|sav|scann|search|seed|send|start|stopp|sync|test
        |train|updat|upgrad|upload|validat|verify|wait|writ)ing\b[^\[]*$""",
    _LOOSE,
)
# A test runner or compiler names the file that it is working on.
_FILE_NAME = re.compile(r"\S*(?:\w/\w|::|\w\.[a-z])\S*(?<![$#%>:?\]])(?: |$)")
_REQUEST = re.compile(
    r"""(?:^\W*|[.!,:]\ |\bplease\ ) (?: (?:enter|paste|choose|pick|provide|specify)\ [a-z'"]
          # These are nouns too, as in "Type checking" and "Input file".
        | (?:type|input|select|confirm|answer)\ (?:(?:an?|the|your|one|in|yes|y)\b|['"]|[^=(]*:$) )
      | ^\W*(?:your\ \w+|(?:\w+\ )?(?:user\ ?)?name|login|e-?mail|choice|selection)\s*[:：]\s*$""",
    _LOOSE,
)

_SECRET_WORD = r"""(?: pass\ ?(?:word|phrase|code|wort) | \bpin\b | secret | token | \b[t]?otp\b
    | (?:api|access|private|deploy|encryption|recovery).key
    | (?:verification|authentication|security|one.time|2fa|mfa).code
    | mot\ de\ passe | contraseña | senha | wachtwoord | hasło | пароль )(?![a-z])
    | 密码 | 口令 | パスワード | 비밀번호"""
_SECRET = re.compile(_SECRET_WORD, _LOOSE)
# These speak of a secret and ask for something else.
_ABOUT_SECRET = re.compile(
    rf"""(?:{_SECRET_WORD})\ (?:file|path|name|id|url|type|manager|store|length|hint|policy|expir)
      | {_YES_OR_NO} | arrow\ keys
      | ^\W*(?:do|does|would|should|is|are|use|save|store|keep|change|generate|show)\ .*\?""",
    _LOOSE,
)
MASKS = "*•●▪"
_AWAITS_ANSWER = re.compile(rf"[:：?›‣»>]\s*(?:[(\[].*[)\]])?[\s{MASKS}]*$|^\? ")
_SAYS_HIDDEN = re.compile(
    r"""\[(?:input\ is\ )?(?:masked|hidden)\] | \bno\ echo\) | ^🔐
      | (?:input|typing)\ (?:is\ |will\ be\ )?hidden | will\ not\ be\ (?:echoed|visible|shown)""",
    _LOOSE,
)


def cue_of(prompt: str) -> Cue:
    tail = prompt[-_TAIL:]
    if _SPINNER.match(prompt):
        return Cue.NOTHING
    if _COMMAND.search(tail):
        return Cue.COMMAND
    if _QUESTION.search(tail) or _ONE_KEY.search(tail) or _ENTER.search(tail):
        return Cue.QUESTION
    if _LABEL.search(tail) or asks_for_secret(tail):
        return Cue.LABEL
    return Cue.NOTHING if _PROGRESS.search(tail) else Cue.TEXT


def asks_for_one_key(line: str) -> bool:
    return _ONE_KEY.search(line[-_TAIL:]) is not None


def announces_work(line: str) -> bool:
    return _WORK.search(line[-_TAIL:]) is not None


def begins_with_file(line: str) -> bool:
    return _FILE_NAME.match(line[:_TAIL]) is not None


def is_request(line: str) -> bool:
    """Whether a finished line asks for something. Most that end in a colon are headings."""
    tail = line[-_TAIL:]
    if _ENTER.search(tail) or asks_for_one_key(tail) or _REQUEST.search(tail):
        return True
    if announces_work(tail) or tail.startswith("? "):
        return False
    # With no word before it, a question mark is a table's cell or a program's "unknown".
    worded = re.search(rf"[\w'\")\]] ?[?？]|{_YES_OR_NO}", tail, re.IGNORECASE)
    return bool(worded and _QUESTION.search(tail)) or asks_for_secret(tail)


def names_secret(label: str) -> bool:
    """Whether the field that has this label is for a secret."""
    tail = label[-_TAIL:]
    if _SAYS_HIDDEN.search(tail):
        return True
    return bool(_SECRET.search(tail)) and not _ABOUT_SECRET.search(tail)


def asks_for_secret(prompt: str) -> bool:
    return bool(_AWAITS_ANSWER.search(prompt[-_TAIL:])) and names_secret(prompt)
