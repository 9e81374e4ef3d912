"""The part of an agent's instruction file that people wrote, as sentences with their lines."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from prefpolicy.outputs.formats.bullets import BEGIN, END
from prefpolicy.policy.conflict import compare_words
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import code_span, one_line

if TYPE_CHECKING:
    from markdown_it.token import Token

#: The path of a file that agents read. `folder` is the part of the repository that it is for.
INSTRUCTION_FILE = re.compile(
    r"(?P<folder>(?:.*?/)??)(?:(?:\.claude/)?(?:AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md"
    r"|^(?i:agents|claude|gemini)\.md|\.cursorrules|\.(?:claude|cursor)/rules/.+\.mdc?"
    r"|\.github/(?:copilot-instructions|instructions/.+\.instructions)\.md)"
)
#: Folders of other people's code, whose instructions are for those people's agents.
_VENDORED = frozenset({"node_modules", "vendor", "third_party"})
_BLOCK = re.compile(rf"^[ \t]*{BEGIN}.*?{END}[^\n]*", re.MULTILINE | re.DOTALL)
FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:).*?\n---$", re.MULTILINE | re.DOTALL)
#: The fields in which Claude Code, Cursor and Copilot limit a file to some paths.
_GLOBS = re.compile(r"^(?:paths|globs|applyTo):(.*(?:\n\s*- .*)*)", re.MULTILINE)
_SENTENCE = re.compile(r"[^\s].*?(?:(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s+[^a-z])|。|\Z)", re.DOTALL)
_BAN = re.compile(
    r"\W*(?:never|avoid|don['’]?ts?|do not|(?:what|things) (?:not to do|to avoid)|forbidden)"
    r"(?: do| this| these)*\W*",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(r"\W*(?:never|avoid|don['’]?t|do not|no)\b", re.IGNORECASE)


class WrittenSentence(NamedTuple):
    line: int
    text: str
    #: The line of the heading or the sentence that introduces it; 0 if there is none.
    section: int


def is_vendored(path: str) -> bool:
    return not _VENDORED.isdisjoint(path.split("/"))


def by_hand(text: str) -> str:
    """`text` with blank lines in place of its front matter and our block."""
    text = normalised(text)
    for ours in (FRONT_MATTER, _BLOCK):
        text = ours.sub(lambda found: "\n" * found[0].count("\n"), text)
    return text


@lru_cache(maxsize=256)
def statements(text: str) -> list[WrittenSentence]:
    """The sentences of every paragraph and list item outside our block, without their markup."""
    from markdown_it import MarkdownIt

    # Agents read what stands between tags such as `<rules>`, which CommonMark would hide.
    text = re.sub(r"(?m)^[ \t]*</?\w[^>\n]*>[ \t]*$", "", by_hand(text))
    tokens = MarkdownIt().enable("table").parse(text)
    found, section, is_ban = [], 0, False
    for opening, token in pairwise(tokens):
        if opening.type not in ("heading_open", "paragraph_open") or not token.map:
            continue
        words, line = "".join(_plain(token)), token.map[0] + 1
        if opening.type == "heading_open" or not opening.level or _BAN.fullmatch(words):
            section, is_ban = line, bool(_BAN.fullmatch(words))
        for each in _SENTENCE.finditer(words) if opening.type == "paragraph_open" else ():
            sentence = one_line(each[0])
            if is_ban and opening.level and not each.start() and not _NEGATIVE.match(sentence):
                sentence = f"Do not {sentence}"  # Without its heading it would say the opposite.
            if (" " in sentence or not sentence.isascii()) and not sentence.endswith(":"):
                found.append(
                    WrittenSentence(line + words.count("\n", 0, each.start()), sentence, section)
                )
    return found


def instructions_by_line(text: str) -> dict[int, str]:
    """The sentences that start on each line, and each line of code under its heading."""
    from markdown_it import MarkdownIt

    found, heading = dict[int, str](), ""
    tokens = MarkdownIt().parse(by_hand(text))
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = f"{one_line(''.join(_plain(tokens[at + 1]))).rstrip(':')}: "
        elif token.type == "fence" and token.map:
            lines = enumerate(map(one_line, token.content.split("\n")), token.map[0] + 2)
            found |= {line: heading + code_span(code) for line, code in lines if code}
    for line, sentence, _ in statements(text):
        found[line] = f"{found.get(line, '')} {sentence}".lstrip()
    return found


def _plain(token: "Token") -> Iterator[str]:
    for part in token.children or ():
        if part.type == "code_inline":
            yield f"`{part.content}`"
        elif part.type in ("text", "softbreak", "hardbreak"):
            yield part.content if part.type == "text" else "\n"


def normalised(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def globs_of(text: str) -> list[str]:
    """The paths that the front matter limits the file to. Cursor's is not valid YAML."""
    front = FRONT_MATTER.match(normalised(text))
    listed = front and "alwaysApply: true" not in front[0] and _GLOBS.search(front[0])
    globs = re.findall(r"""(?:\{[^}]*\}|[^\s,"'\[\]])+""", listed[1]) if listed else []
    return [glob for glob in globs if glob != "-"]


def says(text: str, rule: Rule) -> bool:
    """Whether the hand-written part has each sentence of the rule, in the same words."""
    return _has_sentences(text, rule.sentence)


@lru_cache(maxsize=256)
def _has_sentences(text: str, rule_text: str) -> bool:
    written = statements(text)
    wanted = [each.text for each in statements(rule_text)] or [rule_text]
    return all(
        any(compare_words(sentence, each.text) == "duplicate" for each in written)
        for sentence in wanted
    )
