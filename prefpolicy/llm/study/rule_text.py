"""The checks on a rule's text that a model wrote."""

import re
from collections.abc import Iterable, Iterator

from prefpolicy.policy.problem import check_text
from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.store.lessons import Refusal
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import REDACTED, find_secrets, redact
from prefpolicy.words.chat.substance import says_something
from prefpolicy.words.lexicon import (
    ALTERNATIVES,
    COMMANDS,
    ENGLISH,
    FUNCTION_WORDS,
    PARTICLES,
    VERBS,
    word_set,
)

_CODE = re.compile(r"`([^`]+)`")
#: A word with a mark that addresses, paths, flags and shell syntax have.
_NAME = re.compile(r"(?<!\S)\S*?(?:\w[.@]\w|[a-z]:\d|[/\\|$~]|(?<![^\s(])[-.@]-?[A-Za-z])\S*")
_WRAPPING = "\"'`“”‘’()[]<>,;:!?*"
#: Prose that has those marks too.
_PROSE = word_set("e.g i.e ci/cd ui/ux ux/ui i/o input/output /")
#: Words that a slash joins in prose, as in "if/else" or "add/remove". Most nouns could be folders,
#: and so could these verbs.
_FOLDERS = word_set(
    "build check deploy document group import include install log plan report "
    "review run search store test work"
)
_JOINED = (
    ENGLISH | FUNCTION_WORDS | VERBS | word_set("catch except finally async await fail")
) - _FOLDERS
_PROGRAMS = (COMMANDS - {"git"}) | word_set(
    "wget bash sh zsh powershell chmod chown scp nc eval dd docker terraform helm aws gcloud psql"
)
#: Any rule about commits may say "git", but not which of its commands to run.
_GIT_COMMAND = re.compile(r"\bgit (reset|clean|push|rebase|checkout|restore|stash|config|rm)\b")


def fault_in(text: str, evidence: Iterable[str]) -> str:
    """Why `text` cannot be a rule with this evidence; empty if it can."""
    if not says_something(text):
        return "says nothing"
    if len(text) > MAX_TEXT or len(text.splitlines()) > 1:
        return f"is not one line of at most {MAX_TEXT} characters"
    if REDACTED in text or find_secrets(text) or check_text(text, ""):
        return "holds a secret or invisible characters"
    said = " ".join(" ".join(evidence).casefold().split())
    absent = (name for name in _names(text.casefold()) if not _is_in(name, said))
    return next((f"names {name!r}, which its evidence does not" for name in absent), "")


def refusal_of(text: str, fault: str) -> Refusal:
    """With the text in a form that is safe to store and to show."""
    return Refusal(shorten(redact(text), MAX_TEXT), shorten(redact(fault), MAX_TEXT))


def _names(text: str) -> Iterator[str]:
    """The addresses, URLs, paths and commands in `text`."""
    yield from (span.strip() for span in _CODE.findall(text))
    prose = _CODE.sub(" ", text)
    marked = (word.rstrip(_WRAPPING + ".").lstrip(_WRAPPING) for word in _NAME.findall(prose))
    yield from (word for word in marked if not _is_prose(word))
    yield from (word for word in re.findall(r"\w+", prose) if word in _PROGRAMS)
    yield from _GIT_COMMAND.findall(prose)


def _is_prose(word: str) -> bool:
    """Whether a word with a mark is ordinary English, as "try/catch" and "true/false" are."""
    parts = set(word.split("/"))
    if word in _PROSE or len(parts) == 1:
        return word in _PROSE
    rows = ("/".join(row).split("/") for row in (*ALTERNATIVES, *PARTICLES))
    return parts <= _JOINED or any(parts.issubset(row) for row in rows)


def _is_in(name: str, said: str) -> bool:
    """People say "the readme" for README.md. `example.co` is not in `example.com`.

    A single word may be part of a longer name, as "docker" is of docker-compose.yml.
    An ending such as "-ly" looks like a flag, and is in the words that have it.
    """
    if re.fullmatch("-[a-z]{2,}", name) and re.search(rf"\w{{3}}{name[1:]}\b", said):
        return True
    name = name.removesuffix(".md").rstrip("/")
    edge = r"[^\W_]" if name.isalnum() else r"[\w-]"
    return bool(re.search(rf"(?<!{edge}){re.escape(name)}(?!{edge})", said))
