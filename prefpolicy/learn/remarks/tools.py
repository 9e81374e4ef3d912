"""Find the tool that a rule names, and the tool that a correction asks for in its place."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from prefpolicy.words import lexicon
from prefpolicy.words.sentence import REFUSED, WANTED, read_sentence
from prefpolicy.words.tokens import term, terms_of, words_of

#: The work that tools do. In a rule about any other, "with humour" names no tool.
_JOBS = terms_of("""
    build bundle compile deploy format formatter install lint migrate package dependency search
    test typecheck
""")
#: Words that do not limit where a correction holds, as "browser" does in "for browser tests".
_GENERAL = terms_of("code file project repo new run write switch move replace change first")
_PROGRAMS = lexicon.COMMANDS.union(*lexicon.TOOLS)
_GRAMMAR = lexicon.EMPTY | lexicon.FUNCTION_WORDS | lexicon.REFUSALS | lexicon.LIMITS
_EVERYDAY = _JOBS | _GENERAL | set(map(term, lexicon.TOPICS | lexicon.CRAFT | lexicon.VERBS))

#: Reports of a change, which ask for the same as the order "replace".
_REPLACED = r"(?i)\b(?:replaced|(?:switched|moved|migrated) from)\b"
_WORD = r"[a-z][a-z0-9]*(?:[-:][a-z0-9]+)*"
_WHOLE_WORD = rf"{_WORD}(?![\w/'’-]|[.:]\w)"
_NAME = re.compile(
    r"(?P<cue>\b(?:use|using|with|via|prefer|run|running|(?:switch|move)e?d? to) )?"
    rf"(?:`(?P<code>{_WORD}(?: [\w:.=/-]+){{0,5}})`"
    rf"|(?<![\w./@#`-])(?P<word>{_WHOLE_WORD})(?=(?P<rest>(?: {_WHOLE_WORD}){{0,4}})))",
    re.I | re.A,
)


class Tool(NamedTuple):
    """A program such as "black", or a command such as "make lint", as a text spells it."""

    name: str
    #: The word that introduces it, such as "with". It may be empty.
    cue: str = ""
    #: It is in backticks, has arguments or is a well-known program, so it is no ordinary word.
    is_certain: bool = False

    @property
    def key(self) -> str:
        return self.name.casefold()

    @property
    def program(self) -> "Tool":
        return self._replace(name=self.name.split()[0])

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"`?(?<![\w./-]){re.escape(self.name)}(?![\w/-]|[.:]\w)`?", re.I)


@lru_cache(maxsize=4096)
def tools_in(text: str) -> tuple[Tool, ...]:
    """Whatever stands where a tool's name would. Files and flags do not."""
    return tuple(_tools_in(text))


def _tools_in(text: str) -> Iterator[Tool]:
    read_to = 0
    for found in _NAME.finditer(text):
        cue = (found["cue"] or "").strip().lower()
        if found["code"]:
            yield Tool(found["code"], cue, is_certain=True)
            continue
        word = found["word"].lower()
        is_program = word in _PROGRAMS or (word == "make" and cue.startswith("run"))
        if found.end() <= read_to or not (is_program or _is_name(word)):
            continue
        rest = list(takewhile(lambda each: each.lower() not in _GRAMMAR, found["rest"].split()))
        name = " ".join((found["word"], *rest))
        # "Mise run lint" is a command, and "strong types" is not.
        has_task = rest[:1] == ["run"] and len(rest) > 1 and bool(cue)
        if is_program or has_task or not rest:
            read_to = found.start("word") + len(name)
            yield Tool(name, cue, is_certain=is_program or has_task)


def _is_name(word: str) -> bool:
    """Whether it is no English word, as far as the lexicon and its ending tell."""
    return not (word in _GRAMMAR or term(word) in _EVERYDAY or re.search("(?:s|ing|ed|ly)$", word))


def tools_asked_for(rule: str) -> list[Tool]:
    """The tools that a rule asks for. Each is named once, so another can take its place."""
    is_about_a_job = bool(_JOBS & terms_of(rule))
    return [
        tool
        for tool in tools_in(rule)
        if (tool.is_certain or (tool.cue and is_about_a_job))
        and len(tool.pattern.findall(rule)) == 1
        and stances_on(tool, rule) == {WANTED}
    ]


def stances_on(tool: Tool, text: str) -> set[int]:
    """Whether `text` asks for the tool or turns it down, at each place that names it."""
    # A command is several words, and "make" is one that sentences ignore.
    marked, count = tool.pattern.subn("thetool", text)
    words = read_sentence(re.sub(_REPLACED, "replace", marked)).words if count else ()
    return {word.stance for word in words if word.spelling == "thetool"}


def successor_in(text: str, old: Tool, rule: str, *, is_about_rule: bool) -> Tool | None:
    """The one tool that `text` asks for in place of `old`, which `rule` names.

    `is_about_rule` tells that the correction is known to be on the rule's subject.
    """
    stances = stances_on(old, text)
    if stances - {REFUSED}:
        return None
    named = tools_in(text)
    if " " not in old.name:  # Of "pnpm install", only the program can stand in the place of "npm".
        named = tuple(each.program for each in named)
    found = {
        new.key: new
        for new in named
        if _takes_over(new, old, text, rule, is_about_rule, is_refused=bool(stances))
        and not (new.pattern.search(rule) or old.pattern.search(new.name))
        and stances_on(new, text) == {WANTED}
    }
    return found.popitem()[1] if len(found) == 1 else None


def _takes_over(
    new: Tool, old: Tool, text: str, rule: str, is_about_rule: bool, *, is_refused: bool
) -> bool:
    """Whether `new` is wanted for the work that the rule gives to `old`, and for no other."""
    own = terms_of(old.pattern.sub(" ", new.pattern.sub(" ", text))) - _GENERAL
    asked = terms_of(rule)
    is_same_work = own <= asked
    if is_refused:
        return bool(new.cue or new.is_certain or is_same_work) and own & _JOBS <= asked
    if _are_rivals(new, old):
        return is_same_work or is_about_rule
    # Many commands can be run before a commit, so only "use" and "with" leave room for just one.
    if " " in old.name or "run" in (old.cue[:3], new.cue[:3]) or not (new.cue or new.is_certain):
        return False
    return is_same_work and (is_about_rule or bool(own & _JOBS))


def _are_rivals(one: Tool, other: Tool) -> bool:
    """Whether they are known to do the same, or are two programs that are given the same task."""
    (program, *task), (other_program, *other_task) = one.key.split(), other.key.split()
    if task and other_task:
        tasks = [[w for w in words_of(" ".join(t)) if w != "run"] for t in (task, other_task)]
        return program != other_program and tasks[0] == tasks[1]
    return any({one.key, other.key} <= set(row) for row in lexicon.TOOLS)
