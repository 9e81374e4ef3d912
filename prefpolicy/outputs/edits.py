"""Read a person's edits back from an output: which entries changed, and whose they are.

`read_edits` does this for every format and every command. Its callers only supply what the file
held before, which each kind of output records in its own way:

    per-machine output   the registry's copy, or the block's checksum   refresh.py
    committed block      the file in the parent commit                  history.py
    path-scoped file     the checksum in its marker                     path_files.py
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.outputs.formats.base import (
    RULE_KEY,
    RULES,
    OutputEntry,
    identities,
    split_setting,
    split_topics,
)
from prefpolicy.outputs.formats.render import entry_of
from prefpolicy.policy.match import TEXT_FIELDS, casefold
from prefpolicy.policy.rule import Rule, split_paths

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
    #: The entry as the file had it before, if the file had it.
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


def unedited(entries: Iterable[OutputEntry], owners: Owners) -> list[Edit]:
    """Entries as prefpolicy wrote them, to pass to `read_edits` as `before`."""
    return [Edit("kept", entry, owners.get(entry.identity), entry) for entry in entries]


def read_edits(
    found: Sequence[OutputEntry],
    before: Sequence[Edit],
    current: Owners,
    past: Owners | None = None,
    is_unused: Callable[[int], bool] = lambda _: False,
) -> list[Edit]:
    """One edit for each entry `found` in a file, followed by those that were removed from it.

    `before` is an earlier state of the file, and `current` has the rules that it should show now.
    An entry with the words of a `past` rule is that rule's. In a file with slots, a new entry
    could be a rule's line in new words. So it counts as added only if every rule has its line
    and its slot `is_unused`.
    """
    past, present = past or {}, identities(found)
    earlier = {edit.entry.identity: edit for edit in before}
    lost = [edit for identity, edit in earlier.items() if identity not in present]
    new = [each for each in found if each.identity not in earlier and each.identity not in current]
    places = _places([edit.entry for edit in before], present) | _places(found, earlier)
    pairs = _pair_up(lost, new, places)

    def traced(entry: OutputEntry) -> Edit | None:
        old, former_owner = earlier.get(entry.identity), past.get(entry.identity)
        if rule := current.get(entry.identity):
            is_redated = old and _is_redated(entry, old.entry, rule)
            return Edit("reworded" if is_redated else "kept", entry, rule, old and old.entry)
        if old:
            return Edit("outdated" if old.kind == "kept" else old.kind, entry, old.rule, old.entry)
        pair = pairs.get(entry)
        if former_owner and not (pair and pair.rule and pair.rule.id == former_owner.id):
            return Edit("outdated", entry, former_owner)
        return pair

    known = {entry: edit for entry in found if (edit := traced(entry))}
    with_line = {edit.rule.id for edit in known.values() if edit.rule}
    is_complete = all(rule.id in with_line for rule in current.values())

    def untraced(entry: OutputEntry) -> Edit:
        is_own = entry.slot is None or (is_complete and is_unused(entry.slot))
        return Edit("added" if is_own else "unknown", entry)

    edits = [
        _resolve_if_adopted(known.get(entry) or untraced(entry), current, past) for entry in found
    ]
    paired = {edit.was for edit in edits}
    gone = (edit for edit in lost if edit.entry not in paired)
    return [*edits, *(Edit("removed", edit.entry, edit.rule, edit.entry) for edit in gone)]


def _is_redated(entry: OutputEntry, was: OutputEntry, rule: Rule) -> bool:
    """Only a bullet's date counts. A format with keys has dates that its own program changes."""
    return not entry.key and entry.date not in (was.date, rule.date.isoformat())


def _places(
    entries: Iterable[OutputEntry], unchanged: Collection[str]
) -> dict[OutputEntry, object]:
    """Where each entry stands: in its slot, or else under its key and below an unchanged entry."""
    places, above = dict[OutputEntry, object](), dict[str, str]()
    for entry in entries:
        if entry.identity in unchanged:
            above[entry.key] = entry.identity
        places[entry] = (entry.key, above.get(entry.key)) if entry.slot is None else entry.slot
    return places


def _pair_up(
    lost: Sequence[Edit], new: Sequence[OutputEntry], places: Mapping[OutputEntry, object]
) -> dict[OutputEntry, Edit]:
    """The `new` entries that were written instead of `lost` ones.

    In a file without slots the most similar pair up first. Of the others, two are a pair if they
    are the only lost entry and the only new one in their place.
    """
    pairs: dict[OutputEntry, Edit] = {}
    left = list(lost)
    scores = {
        (at, entry): _similarity(old.rule, old.entry, entry)
        for at, old in enumerate(lost)
        for entry in new
        if old.rule and entry.slot is None
    }
    for (at, entry), score in sorted(scores.items(), key=lambda scored: -scored[1]):
        if score >= SIMILAR and entry not in pairs and (old := lost[at]) in left:
            is_moved = places[entry] != places[old.entry]
            pairs[entry] = Edit("reworded", entry, old.rule, old.entry, is_moved)
            left.remove(old)

    by_place: dict[object, tuple[list[Edit], list[OutputEntry]]] = defaultdict(lambda: ([], []))
    for old in left:
        by_place[places[old.entry]][0].append(old)
    for entry in new:
        if entry not in pairs:
            by_place[places[entry]][1].append(entry)
    for sides in by_place.values():
        match sides:
            case [Edit(rule=Rule()) as old], [entry]:
                # A slot belongs to its rule, whatever the words in it.
                is_slot = entry.slot is not None
                pairs[entry] = Edit(
                    "reworded" if is_slot else "replaced", entry, old.rule, old.entry
                )
            case [Edit(kind="added") as old], [entry]:
                pairs[entry] = Edit("added", entry, was=old.entry)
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
    sentence = split_paths(split_topics(str(value))[0])[0]
    key, words, _ = split_setting(sentence, [rule.key]) or ("", sentence, "")
    return key, casefold(words)


def _resolve_if_adopted(edit: Edit, current: Owners, past: Owners) -> Edit:
    """An unknown line is settled once a person has reworded a rule to include its words."""
    if edit.kind != "unknown":
        return edit
    words = edit.entry.identity.casefold().rstrip(".")
    lacked = {rule.id for identity, rule in past.items() if words not in identity.casefold()}
    for identity, rule in current.items():
        if rule.id in lacked and words in identity.casefold():
            return edit._replace(kind="outdated", rule=rule)
    return edit
