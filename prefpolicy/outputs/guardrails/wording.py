"""Whether a rule's text makes a proviso that its `match` lacks. A guardrail reads only `match`."""

import re

from prefpolicy.policy.match import Match, fold
from prefpolicy.policy.rule import Rule

_EXCEPT = r"unless|except|excluding|other than|apart from|but not"
_ONLY_IF = r"only|but|if|(?<!^)when(?:ever)?|until|without|before|after|during|over|above|more than"
#: Words inside these are quoted, and are not the rule's own.
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|\S+@[\w.-]+|(?<=making this edit )before')


def unstated_proviso(rule: Rule, *, strict: bool) -> str:
    """The first clause that names no value of `match`. Unless `strict`, only exceptions count."""
    text = rule.text
    own = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    cues = f"(?P<exception>{_EXCEPT})" + (f"|{_ONLY_IF}" if strict else "")
    for cue in re.finditer(rf"(?<![\w.-])(?:{cues})[,:]? [^;—]*", own, re.IGNORECASE):
        stated = [value for each in rule.match.unless for value in _values(each)]
        stated += [str(each.value) for each in rule.match.where]
        stated += [] if cue["exception"] else [rule.match.subject, rule.match.addressing]
        words = tuple(word for value in stated for word in _words(value))
        start = cue.start()
        for part in re.split("(?<= )(?=or )", cue[0]):
            if not any(each.startswith(words) for each in _words(text[start : start + len(part)])):
                return text[cue.start() : cue.end()].strip(" .")
            start += len(part)
    return ""


def _values(match: Match) -> list[str]:
    """With the names of its conditions left out, since a text may use those for other things."""
    values = {**match.as_dict(), "where": [each.value for each in match.where]}
    return [str(value) for value in values.values()]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text).replace(",", "")))
