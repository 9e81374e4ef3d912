"""Whether two entries say the same thing or opposite things, by their fields and words alone.

What this finds fails a commit, or hides a rule from agents. So it is exact, and the same on every
machine. `prefpolicy.words` compares by meaning, which needs a model.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Literal, TypeAlias

from prefpolicy.policy.match import casefold
from prefpolicy.policy.reach import overlap, within
from prefpolicy.policy.rule import Rule, is_list_key, show_value

Clash: TypeAlias = Literal["duplicate", "contradiction"]

_TOKEN = re.compile(
    # Quoted punctuation is the rule's subject.
    r"""(?<=["'`“‘])(?:[^\w\s]{2,3}|[^\w\s.,"'`])(?=["'`”’])"""
    r"|(?<![\w-])-\d+(?:\.\d+)?|\d+(?:[-:/]\d+)+"  # A sign, and the order in a date or time.
    r"|\w+(?:[.@'’]\w+)*[+#%]*"
    r"|(?P<sign>[^\w\s`])"
)
_NOT = "not"
_NEGATORS = frozenset({_NOT, "no", "never", "dont", "doesnt"})
_EMPTY_WORDS = frozenset({"the", "please", "do", "does"})
#: Moving one of these changes what it applies to.
_ANCHORED = frozenset({_NOT, "only", "except", "without", "first", "last", "then"})
#: Swapping what stands on either side of one of these says the opposite.
_OPPOSERS = frozenset({_NOT, "over", "instead", "rather", "before", "after"})
_JOINERS = frozenset({"and", "or"})
#: Words that tie what follows them to what stands before.
_ROLES = _ANCHORED | _OPPOSERS | {"to", "from", "for", "with", "in", "on", "into", "by", "if", "as"}

#: The words that name a choice, and its options, which rule each other out.
_CHOICES = {
    "tense": "past present future",
    "pov person point view": "first/1st second/2nd third/3rd",
    "spelling english": "british/uk american/us",
    "formality tone": "formal informal/casual",
    "length": "short/brief/concise long/detailed",
}
_YES, _NO = {"true", "yes", "always"}, {"false", "no", "none", "never"}
_REFUSALS = {_NOT, "avoid"}
#: Words that a sentence may have, and still only pick a value for a key.
_FILLER = re.compile(
    r"an?|i|my|in|of|to|at|be|use|write|keep|make|want|should|about|words?|narrate"
    r"|prefer(?:ence|red)?|usage|style"
)


def topics_of(rule: Rule) -> frozenset[str]:
    return frozenset(map(casefold, rule.topics))


def same_scope(rule: Rule, other: Rule) -> bool:
    return casefold(rule.scope) == casefold(other.scope)


def judged_distinct(rule: Rule, other: Rule) -> bool:
    """Whether a person said so, of these two or of a rule that has been merged into one."""
    return any(
        name in one.distinct_from
        for one, two in ((rule, other), (other, rule))
        for name in (two.id, *two.merged_from)
    )


def statement(rule: Rule) -> str:
    """The entry as a sentence that can be compared with a rule's text."""
    if rule.is_list_item:
        return f"{str(rule.key).rpartition('.')[2]} {show_value(rule.value)}"
    # A rule from revisions may end with what the user did, which is no part of the order.
    if rule.basis == "revision" and rule.text:
        return rule.text.partition(" — the user ")[0]
    return rule.statement


def _compare_settings(rule: Rule, other: Rule) -> Clash | None:
    if rule.is_list_item and other.is_list_item:
        one_section = section_of(rule.key) == section_of(other.key)
        return compare_words(statement(rule), statement(other)) if one_section else None
    if casefold(str(rule.key)) != casefold(str(other.key)):
        return None
    same = casefold(show_value(rule.value)) == casefold(show_value(other.value))
    return "duplicate" if same else "contradiction"


def compare(rule: Rule, other: Rule) -> Clash | None:
    """How two entries clash, whatever their scopes, topics and paths."""
    if rule.is_setting and other.is_setting:
        return _compare_settings(rule, other)
    # One call can be edited in many ways, so only the text tells two `edit` rules apart.
    decided = not {rule.action, other.action} & {None, "edit"}
    if decided and rule.match and other.match and rule.match.folded() == other.match.folded():
        return "duplicate" if rule.action == other.action else "contradiction"
    if judged_distinct(rule, other):
        return None
    for one, worded in ((rule, other), (other, rule)):
        setting = one if one.is_sole_value else _as_setting(one.text)
        if setting and not worded.key and (found := _compare_with_setting(worded.text, setting)):
            return found
    return compare_words(statement(rule), statement(other))


def where_both_apply(rule: Rule, found: Clash | None, other: Rule) -> Clash | None:
    """The clash, if their topics and paths meet. An exception for some is no contradiction."""
    topics, other_topics = topics_of(rule), topics_of(other)
    if not found or (topics and other_topics and not topics & other_topics):
        return None
    if bool(topics) != bool(other_topics) and (found == "contradiction" or rule.is_setting):
        return None
    nested = within(rule.paths, other.paths), within(other.paths, rule.paths)
    if found == "duplicate":
        return found if any(nested) else None
    return found if nested[0] == nested[1] and overlap(rule.paths, other.paths) else None


def clash(rule: Rule, other: Rule) -> Clash | None:
    """How two entries clash in one scope."""
    return where_both_apply(rule, compare(rule, other), other) if same_scope(rule, other) else None


def section_of(key: str | None) -> str:
    return casefold(key or "").rpartition(".")[0]


def name_one_thing(key: str, other: str) -> bool:
    """Whether two keys seem to be for one setting, as `pov` and `writing.pov_preference` do."""
    if len({section_of(key), section_of(other)} - {""}) > 1 or is_list_key(key):
        return False
    names = [casefold(each).rpartition(".")[2] for each in (key, other)]
    one, two = map(_content_words, names)
    initials = [{"".join(re.findall(r"(?<![^_-])\w", name))} for name in names]
    return bool(one) and (one in (two, initials[1]) or two == initials[0])


def compare_words(text: str, other: str) -> Clash | None:
    """`duplicate` for the same words up to case, punctuation and harmless order."""
    a, b = _words(text), _words(other)
    if not a or not b:
        return "duplicate" if text == other else None
    if a == b:
        return "duplicate"
    if len(a) == len(b):
        return _compare_order(a, b, has_comma="," in text) if sorted(a) == sorted(b) else None
    shorter, longer = sorted((a, b), key=len)
    is_negated = longer.count(_NOT) == 1 and tuple(filter(_NOT.__ne__, longer)) == shorter
    return "contradiction" if is_negated else None


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    """The words and symbols that count, in lower case. Every negation is spelled "not"."""
    words: list[str] = []
    for found in _TOKEN.finditer(unicodedata.normalize("NFKC", text).casefold()):
        if found["sign"] and unicodedata.category(found["sign"])[0] not in "SM":
            continue  # Punctuation, unlike a symbol or a vowel mark.
        word = re.sub(r"(?<=\w)['’]", "", found[0])
        if word in _NEGATORS:
            words.append(_NOT)
        elif word not in _EMPTY_WORDS and (word != "always" or words[-1:] == [_NOT]):
            words.append(word)
    return tuple(words)


def _compare_order(a: tuple[str, ...], b: tuple[str, ...], *, has_comma: bool) -> Clash | None:
    """For the same words in another order. A phrase may move, and a list may be reordered."""
    differing = [at for at, word in enumerate(a) if word != b[at]]
    sentence, (a, b) = a, (words[differing[0] : differing[-1] + 1] for words in (a, b))
    for start, end in combinations_with_replacement(range(1, len(a)), 2):
        first, between, last = a[:start], a[start:end], a[end:]
        if last + between + first != b:
            continue
        if _OPPOSERS.intersection(between):
            return "contradiction"
        if not between:
            moved = min(first, last, key=len)
            return None if _ANCHORED.issuperset(moved) else "duplicate"
    if _JOINERS.isdisjoint(sentence if has_comma else a) or _ROLES.intersection(a):
        return None
    # In "A x and B y" against "A y and B x", the last part keeps its subject.
    joiner = max((at for at, word in enumerate(a) if word in _JOINERS), default=len(a))
    if len(a) - joiner > 2 and a[joiner : joiner + 2] == b[joiner : joiner + 2]:
        return "contradiction"
    repeats = any(sentence.count(word) > 1 for word in set(sentence) - _JOINERS - _ROLES)
    return None if repeats else "duplicate"


def _compare_with_setting(sentence: str, setting: Rule) -> Clash | None:
    """Whether a sentence that only picks a value for the key repeats or opposes the setting.

    "Use present tense" does so for `writing.tense`. "Use present tense in titles" is an exception.
    """
    said, value = _content_words(sentence), _content_words(show_value(setting.value))
    subject = _content_words(str(setting.key).rpartition(".")[2])
    refuses, said = bool(said & _REFUSALS), said - _REFUSALS
    if subject and said == subject and (plain := casefold(show_value(setting.value))) in _YES | _NO:
        return "duplicate" if refuses == (plain in _NO) else "contradiction"
    options: list[set[str]] = []
    for choice, listed in _CHOICES.items():
        if subject & (names := set(choice.split())):
            said, value, subject = said - names, value - names, subject - names
            options = [set(each.split("/")) for each in listed.split()]
    if not subject <= said or not (options or subject):
        return None
    said, value = said - subject, value - subject
    if said and all(word.isdigit() for word in said | value) and value and not refuses:
        return "duplicate" if said == value else "contradiction"
    chosen = [each for each in options if each & value]
    if not said or len(chosen) != 1 or not any(said <= each for each in options):
        return None
    if (said <= chosen[0]) == refuses:
        return "contradiction"
    return "duplicate" if not refuses and value <= chosen[0] else None


@lru_cache(maxsize=4096)
def _as_setting(sentence: str) -> Rule | None:
    """The setting for a sentence that only picks a tense, a point of view or a spelling."""
    said = _content_words(sentence)
    name = said & {"tense", "person", "spelling"}
    if len(said) != 2 or len(name) != 1 or said & _REFUSALS:
        return None
    return Rule(id="", key=min(name), value=min(said - name))


def _content_words(text: str) -> set[str]:
    """The words that may name a key or its value, in the singular."""
    words = _words(re.sub(r"[-_.]", " ", re.sub(r"(?<=\d),", "", text)))
    return {re.sub(r"(?<=\w{3})s$", "", word) for word in words if not _FILLER.fullmatch(word)}
