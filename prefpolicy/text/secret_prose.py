"""Find secrets in sentences and notes, where no syntax marks the value: "the password is …"."""

import re
from collections.abc import Iterator
from itertools import takewhile

from prefpolicy.text.secret_names import FULL_PASSWORD, is_stand_in, looks_random

_PHRASE = r"pass[ -]?phrase|(?:seed|recovery|secret) (?:phrase|words)"
_OF_WHAT = r"(?: ?\([^()\n]{1,30}\)| (?:for|of|on|to) [^:\n,;]{1,40}?)??"
_PASSWORD = (
    rf"(?i)(?:(?P<phrase>{_PHRASE})|{FULL_PASSWORD}|(?<![a-z])pw)(?:{_OF_WHAT}[*_]{{0,2}}"
    r"(?:(?P<colon>(?: is)? ?[:：][*_]{0,2}(?: {0,4}\n)?| =)|(?P<verb> is(?: now)?| was)(?= )))?"
    r"(?<!\w(?=\w)) {0,4}"
)
_WORD = r"([^\W_][^\s,;:()<>\[\]{}\"`，。、；]{0,63}?)(?=[.!?]?(?:[\s,;)，。、；]|\Z))"
_QUOTED = r"[\"'`“]([^\"'`”\n]{8,200})[\"'`”]"
#: What stands before a password that is talked about, and not given.
_SUPPOSED = r"(?i)\b(?:if|when|whether|unless|until|that|ensure|sure|check|verify)(?: \w+){0,3} \Z"
_FORBIDDEN = r"(?i)(?:\b(?:never|not|avoid|reset|forgot|change|fix)|n['’]t)(?: \w+){0,4} \Z"
#: What stands before one that follows its name without a colon or a verb.
_LOGGING_IN = r"(?i)\b(?:log ?in|sign in|user(?:name)?)\b.{0,40}\b(?:with|and)(?: the)? \Z"
_UNLOCKING = r"(?i)\b(?:with|use|using|enter)(?: the)? \Z"
#: Words that go on with the sentence, where a password could stand.
_ORDINARY_WORDS = """
    a about add after again all already also always an and any are as ask at auth bad be because
    before being below blank both but by call can check could data default do does don't each either
    else empty enough enter ever every everywhere expires field fields fine for form from get given
    good has hash hashes have here hidden how i if in incorrect input inside instead instructions
    into invalid is it it's its just keep kept known leave less like login long longer make manager
    mandatory mask max maximum may min minimum missing more must my need needs never new no none not
    now null of off ok okay old on once one only optional or other our over part per plain plaintext
    please policy prompt prompts protection public put read ready remember required reset right run
    safe same secret secure see sent set shall short should shown since so some something still
    store strong such than thanks that the their then there these this those through to too true
    under unique unknown unless unset until up use user valid very via visible was we weak what
    whatever when where wherever which while will with without works would written wrong yet you
    your
"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
#: After "is", such an ending shows a description: "hashed", "missing", "case-sensitive".
_DESCRIBES = r"(?i)(?:ed|ing|[^f]ly|[ai]ble|ive|ory|ary|[cnt]al|[ae]nt|less|ous|tion|\d+-?[a-z]+)\Z"

_PIN = (
    r"(?:\bPIN(?=\D{0,5}\d{4})|(?i:\bpin (?:code|number)|\bcv[cv]2?))"
    r"(?: is|:| ?=)? {0,2}(\d{3,8})(?![\w-]|\.\d)"
)
#: A heading such as "API key #1" or "Token (prod):", and what separates it from its value.
_KEY_LABEL = (
    r"(?i)(?:(?:api|access|secret|private|licen[sc]e|auth|client|app)[ _-]?key|secret|token)s?"
    r"(?: ?(?:#|no\.? ?)?\d{1,3}\b)?"
    rf"{_OF_WHAT}(?:(?: -)? \w{{1,20}}(?=[:\n]))??(?: is| are)?(?=[\s:=*])"
)
_KEY = r"(?:```\w{0,9}\n|\d{1,2}[.)] |[\s:=*>`\"',•-]){1,16}+([\w+/-]{20,256}+=*+)(?!\w|[.:]\w|\()"
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

#: Text with such a secret holds one of these patterns in lower case, or one of `NAME_SIGNS`.
SIGNS = (r"pin[ :=\d]", "cvv", "cvc", " phrase", " words")


def _words_at(text: str, start: int) -> list[re.Match[str]]:
    """The words from `start` to the next punctuation. A seed phrase has up to 24."""
    words: list[re.Match[str]] = []
    while len(words) < 24 and (word := re.compile(_WORD).match(text, start)):
        words.append(word)
        if not text.startswith(" ", word.end()):
            break
        start = word.end() + 1
    return words


def _is_given(name: re.Match[str], first: str) -> bool:
    """Whether the word after this mention of a password starts the password itself."""
    before = name.string[max(0, name.start() - 80) : name.start()]
    if first.lower() in _ORDINARY or is_stand_in(first):
        return False
    if name["colon"]:
        return not re.search(_FORBIDDEN, before)
    if re.search(_DESCRIBES, first) or not first.replace("-", "").isalpha():
        return False
    if name["verb"]:
        return not re.search(_SUPPOSED, before)
    return bool(re.search(_UNLOCKING if name["phrase"] else _LOGGING_IN, before))


def _passphrases(text: str) -> Iterator[tuple[int, int, str]]:
    """Nothing tells where a phrase without quotes ends, so the rest of its clause goes too."""
    for name in re.finditer(_PASSWORD, text):
        if not name["phrase"]:
            continue
        quoted, words = re.compile(_QUOTED).match(text, name.end()), _words_at(text, name.end())
        if quoted and not is_stand_in(quoted[1]):
            yield *quoted.span(1), "passphrase"
        elif len(words) > 2:
            first = words[words[0][1].lower() in ("my", "i", "the")]
            if _is_given(name, first[1]):
                yield name.end(), words[-1].end(), "passphrase"


def _passwords(text: str) -> Iterator[tuple[int, int, str]]:
    for name in re.finditer(_PASSWORD, text):
        words = _words_at(text, name.end())
        if not words or len(words[0][1]) < 4 or not _is_given(name, words[0][1]):
            continue
        # The next line may be anything, such as an error after a prompt for the password.
        if "\n" in name[0] and text[words[0].end() :][:1] not in "\r\n":
            continue
        run = list(takewhile(lambda word: word[1].lower() not in _ORDINARY, words))
        # Only in English is it known which words go on with the sentence.
        is_english = name[0].lower().startswith("password")
        if [word[1] for word in run] != ["correct"]:
            yield name.end(), run[-1 if is_english else 0].end(), "password"


def _keys(text: str) -> Iterator[tuple[int, int, str]]:
    done = 0
    for label in re.finditer(f"{_KEY_LABEL}(?={_KEY})", text):
        # A heading may have a list of keys under it.
        start = label.end()
        while start >= done and (key := re.compile(_KEY).match(text, start)):
            longest = max(re.split("[-_/=]", key[1]), key=len)
            is_random = looks_random(longest, 16) and sum(map(str.isdigit, longest)) > 1
            if not (is_random or re.fullmatch(_UUID, key[1])):
                break
            start = done = key.end()
            yield *key.span(1), "token or key"


def secrets_in_prose(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each in `text`."""
    yield from _passphrases(text)
    yield from _passwords(text)
    yield from _keys(text)
    for found in re.finditer(_PIN, text):
        yield *found.span(1), "PIN"
