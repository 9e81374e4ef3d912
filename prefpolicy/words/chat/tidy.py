"""Make a person's words one clean line. Words are dropped from the edges, never added."""

import re

from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.text.safe import one_line
from prefpolicy.text.sentences import SENTENCE_END
from prefpolicy.words.lexicon import COMMANDS

_BREAK = r"(?:\s*[,:;!.…]+\s+|\s+[-–—]+\s+|\s*—\s*)"
# These can open a real sentence ("no emojis"), so they go only when punctuation sets them apart.
_ASIDES = (
    r"no+(?: no)*|nope|nah|wrong|again|stop|wait|ok(?:ay)?|yes|yeah|well|look|so|oh|hey|sorry|also"
    r"|by the way|thanks|thank you|great|good|please|remember|reminder"
    r"|note|nit(?:pick)?|minor|rejected|denied"
    r"|that'?s (?:wrong|not right|incorrect)|once again|as i said"
    r"|like i said|come on|one more thing"
    r"|for the (?:\w+|last) time|i(?:'ve| have)? (?:already )?told you(?: already| before| twice)?"
    r"|nein|non|não|нет"
)
_NOISES = r"ugh+|argh+|hm+|um+|sigh|ffs|omg|btw|fyi|actually|seriously|honestly|pls|plz|please"
_OPENING = re.compile(
    rf"(?:(?:{_ASIDES}|{_NOISES}){_BREAK}|(?:{_NOISES}|(?:oh )?and|but|also) (?!-)"
    r"|(?:now )?let['’]?s |(?:yes|now|then) (?=\w+,? \w)|[-*•] |\d{1,2}[.)] )",
    re.I,
)
_CLOSING = re.compile(
    r"(?:(?:[,;!.…]| [-–—]) ?(?:again|seriously|ok(?:ay)?|thanks|thank you|got it|come on|please)"
    r"|(?<!\bsay)(?<!\bsaying)(?<!\bword)(?<!\bwrite)(?<!\bwith)(?<!\bof)(?<!\bor)(?<!\band)"
    r"(?<!\bno)(?<!\buse)(?<!\busing)(?<!\bnot),? (?:please|pls|plz|thx|ugh+|ffs|lol)"
    r"| again(?=!!))[\s.!?]*$",
    re.I,
)
_REQUEST = re.compile(r"(?:can|could|would) (?:you|we) (?!mind )([^?]+)\??", re.I)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?[,:]?")


def tidy(text: str) -> str:
    """`text` without interjections, on one line that fits a rule."""
    line = one_line(text[: 20 * MAX_TEXT])
    line = _without_opening(line)
    if request := _REQUEST.fullmatch(line):
        line = _without_opening(request[1])
    line = _without_closing(line)
    line = re.sub(r"(?<=\w\w)([!?])[!?]+(?= |$)", r"\1", line)
    return _fitted(_with_full_stop(_with_capital(line)))


def _without_opening(line: str) -> str:
    while (found := _OPENING.match(line)) and any(map(str.isalnum, line[found.end() :])):
        line = line[found.end() :]
    return line


def _without_closing(line: str) -> str:
    while (found := _CLOSING.search(line, max(1, len(line) - 40))) and found.start() > 1:
        line = line[: found.start()].rstrip(" ,;")
    return line


def _with_capital(line: str) -> str:
    first = line.partition(" ")[0]
    if first.islower() and _PLAIN_WORD.fullmatch(first) and first.rstrip(",:") not in COMMANDS:
        return line[0].title() + line[1:]
    return line


def _with_full_stop(line: str) -> str:
    """No stop follows a path, an address or code, where it could be read as a part of it."""
    bare = line.rstrip("!,;")
    last = bare.rpartition(" ")[2]
    is_word = re.fullmatch(r"[$€£]?[^\W_]+(?:['’-][^\W_]+)*%?", last)
    # Scripts from Devanagari onwards end their sentences in other ways.
    return f"{bare}." if is_word and last[-1] < "\u0590" else line


def _fitted(line: str) -> str:
    """Whole sentences if some fit, else whole words."""
    if len(line) <= MAX_TEXT:
        return line
    ends = [found.end() for found in SENTENCE_END.finditer(line, 0, MAX_TEXT)]
    if ends and ends[-1] > MAX_TEXT // 3:
        return line[: ends[-1]].rstrip()
    head = line[: MAX_TEXT - 1]
    return (head.rpartition(" ")[0] if " " in head[MAX_TEXT // 2 :] else head) + "…"
