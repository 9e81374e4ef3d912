"""What a person's edit to an output means: which entries changed, and whose they are.

An edited entry belongs to the rule whose entry it replaced. `predecessor` finds that entry, given
an earlier state of the file, which each kind of output records in its own way:

    per-machine output   the registry's copy, or the block's checksum   `read_edits`, refresh.py
    committed block      the file in the parent commit                  history.py
    path-scoped file     the checksum in its marker                     path_files.py
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.outputs.formats.base import (
    RULE_KEY,
    RULES,
    OutputEntry,
    from_words,
    identities,
)
from prefpolicy.outputs.formats.render import entry_of
from prefpolicy.policy.match import TEXT_FIELDS, casefold
from prefpolicy.policy.rule import Rule

#: Rules by the `OutputEntry.identity` that stands for them in a file.
Owners: TypeAlias = Mapping[str, Rule]
#: The similarity, out of 100, from which two sentences are wordings of one rule.
SIMILAR = 60


class Edit(NamedTuple):
    """What has happened to one entry of an output.

    kept      It says what a rule says now.
    outdated  prefpolicy wrote it, and its rule has since changed or gone.
    reworded  A person gave a rule's entry new words, a new value or a new date.
    replaced  A person put an unrelated entry where a rule's entry was.
    added     A person wrote it, and it is no rule's.
    removed   A person deleted it.
    unknown   It could be more than one of these, so a person must decide.
    """

    kind: Literal["kept", "outdated", "reworded", "replaced", "added", "removed", "unknown"]
    entry: OutputEntry
    #: The rule that the entry belongs to, in the version that last agreed with the file.
    rule: Rule | None = None
    #: In a per-machine output, the entry as it was written.
    was: OutputEntry | None = None
    #: Whether a rewording is elsewhere in the file, so that only its words link it to the rule.
    is_moved: bool = False


def owners_of(rules: Iterable[Rule], format: str) -> dict[str, Rule]:
    """Every entry that can stand for one of `rules`. An output for one topic omits the topics."""
    return {
        entry_of(form, format).identity: rule
        for rule in rules
        for form in (rule, replace(rule, topics=()))
    }


def predecessor(
    entry: OutputEntry,
    lost: Iterable[OutputEntry],
    new: Iterable[OutputEntry],
    place: Callable[[OutputEntry], object] = attrgetter("slot"),
) -> OutputEntry | None:
    """The only `lost` entry in the place of `entry`, if that is the only `new` one there."""
    gone, come = ([each for each in side if place(each) == place(entry)] for side in (lost, new))
    return gone[0] if len(gone) == 1 and come == [entry] else None


def read_edits(
    found: Sequence[OutputEntry], written: Sequence[OutputEntry], owners: Owners, current: Owners
) -> list[Edit]:
    """One edit for each entry `found` in a file without slots, then one for each that has gone.

    `owners` has the rules that the file was `written` with, and `current` those it should show.
    """
    earlier, present = {entry.identity: entry for entry in written}, identities(found)
    lost = [entry for entry in earlier.values() if entry.identity not in present]
    new = [each for each in found if each.identity not in earlier and each.identity not in current]
    places = _places(written, present) | _places(found, earlier)
    rewordings = _most_similar(lost, new, owners)
    lost = [entry for entry in lost if entry not in rewordings.values()]
    new = [entry for entry in new if entry not in rewordings]

    def edit_of(entry: OutputEntry) -> Edit:
        was = earlier.get(entry.identity)
        if rule := current.get(entry.identity):
            return Edit(
                "reworded" if was and _is_redated(entry, was, rule) else "kept", entry, rule, was
            )
        if was:
            return Edit("outdated", entry, owners.get(was.identity), was)
        if was := rewordings.get(entry):
            return Edit("reworded", entry, owners[was.identity], was, places[entry] != places[was])
        if (was := predecessor(entry, lost, new, places.get)) and was.identity in owners:
            return Edit("replaced", entry, owners[was.identity], was)
        return Edit("added", entry)

    edits = list(map(edit_of, found))
    removed = (entry for entry in lost if all(edit.was != entry for edit in edits))
    return edits + [Edit("removed", each, owners.get(each.identity), each) for each in removed]


def _is_redated(entry: OutputEntry, was: OutputEntry, rule: Rule) -> bool:
    """Only a bullet's date counts. A format with keys has dates that its own program changes."""
    return not entry.key and entry.date not in (was.date, rule.date.isoformat())


def _places(
    entries: Iterable[OutputEntry], unchanged: Collection[str]
) -> dict[OutputEntry, object]:
    """Where each entry stands: under its key, and below the nearest unchanged entry."""
    places, above = dict[OutputEntry, object](), dict[str, str]()
    for entry in entries:
        if entry.identity in unchanged:
            above[entry.key] = entry.identity
        places[entry] = entry.key, above.get(entry.key)
    return places


def _most_similar(
    lost: Sequence[OutputEntry], new: Sequence[OutputEntry], owners: Owners
) -> dict[OutputEntry, OutputEntry]:
    """For each `new` entry that resembles a `lost` one, that one. The closest pair up first."""
    scores = {
        (entry, old): _similarity(owners[old.identity], old, entry)
        for old in lost
        for entry in new
        if old.identity in owners
    }
    pairs: dict[OutputEntry, OutputEntry] = {}
    for entry, old in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[entry, old] >= SIMILAR and entry not in pairs and old not in pairs.values():
            pairs[entry] = old
    return pairs


def _similarity(rule: Rule, old: OutputEntry, new: OutputEntry) -> float:
    """How much, out of 100, `new` reads like `old`, which is the entry of `rule`."""
    from rapidfuzz import fuzz, utils  # Most commands compare no entries.

    (name, was), (new_name, now) = (_name_and_words(each, rule) for each in (old, new))
    if (old.key, name) != (new.key, new_name):
        return 0
    if name == rule.id or rule.is_sole_value:
        return max(SIMILAR, fuzz.ratio(old.text, new.text))
    # A sentence that no longer names the sender is not about the items that the rule matches.
    matched = (casefold(getattr(rule.match, field)) for field in TEXT_FIELDS)
    if any(each in was and each not in now for each in matched):
        return 0
    measures = (fuzz.ratio, fuzz.token_set_ratio)
    return max(measure(was, now, processor=utils.default_process) for measure in measures)


def _name_and_words(entry: OutputEntry, rule: Rule) -> tuple[str, str]:
    """The entry's id or key, if it shows one, and its value or sentence."""
    value = json.loads(entry.text) if entry.key else entry.text
    if isinstance(value, dict):
        return str(value.get("id")), ""
    if entry.key and entry.key != RULES and not RULE_KEY.fullmatch(entry.key):
        return entry.key, casefold(str(value))
    said = from_words(str(value), [rule.key])
    return said.key or "", casefold(str(said.value or said.text))
