"""Settings' keys as people refer to them: by their ending, or in a sentence."""

import re
from collections.abc import Iterable
from functools import lru_cache

from prefpolicy.errors import InputError
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule, show_value
from prefpolicy.policy.same_words import Clash

#: The words that name a choice, and its options, which rule each other out.
_CHOICES = {
    "tense": "past present future",
    "pov person point view": "first/1st second/2nd third/3rd",
    "spelling english": "british/uk american/us",
    "formality tone": "formal informal/casual",
    "length": "short/brief/concise long/detailed",
}
_YES, _NO = {"true", "yes", "always"}, {"false", "no", "none", "never"}
_REFUSALS = {"never", "not", "no", "dont", "avoid"}
_FILLER = re.compile(
    r"\b(?:an?|the|i|my|in|of|to|at|be|do|always|please|use|write|keep|make|want|should|about"
    r"|words?|narrate|prefer(?:ence|red)?|usage|style)\b"
)


class AmbiguousKey(InputError):
    def __init__(self, given: str, keys: list[str]) -> None:
        self.keys = keys
        super().__init__(f"Which do you mean by {given}: {' or '.join(keys)}? Give the whole key.")


def full_key(given: str, rules: Iterable[Rule]) -> str:
    """The key that is `given` or ends in it, as `writing.tense` does in `tense`; else `given`."""
    keys = {casefold(rule.key): rule.key for rule in rules if rule.key}
    ending = sorted(key for folded, key in keys.items() if folded.endswith(f".{casefold(given)}"))
    if casefold(given) in keys or not ending:
        return given
    if len(ending) > 1:
        raise AmbiguousKey(given, ending)
    return ending[0]


def compare_with_setting(sentence: str, setting: Rule) -> Clash | None:
    """Whether a sentence that only picks a value for the key repeats or opposes the setting.

    "Use present tense" does so for `writing.tense`. "Use present tense in titles" is an exception.
    """
    said, value = _words(sentence), _words(show_value(setting.value))
    subject = _words(str(setting.key).rpartition(".")[2])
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
def as_setting(sentence: str) -> Rule | None:
    """The setting for a sentence that only picks a tense, a point of view or a spelling."""
    said = _words(sentence)
    name = said & {"tense", "person", "spelling"}
    if len(said) != 2 or len(name) != 1 or said & _REFUSALS:
        return None
    return Rule(id="", key=min(name), value=min(said - name))


def _words(text: str) -> set[str]:
    """The words that carry content, in the singular."""
    plain = re.sub(r"['’]|(?<=\d),", "", casefold(text)).replace("_", " ")
    return {
        re.sub(r"(?<=\w{3})s$", "", word) for word in re.findall(r"\w+", _FILLER.sub("", plain))
    }
