"""Guess the whole `--map` for another system's table. It is only ever shown, never applied."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from prefpolicy.readers.fields import label
from prefpolicy.readers.names import plain
from prefpolicy.readers.source import Source

#: What other systems call each of our columns, without case or punctuation. The first match wins.
_COLUMNS = {
    "event_type": r"(event|action|activity|operation|verb)(type|name|kind)?|type|status|decision",
    "ts": r".*(time(stamp)?|date|[a-z]edat|edon)(utc)?|when|at|created",
    "id": r"(event|audit|log|row|record|entry)?(id|uuid|no|number)",
    "thread": r"(thread|conversation|session)(id|key)?",
    "actor": r".*(actor|edby|initiator|performer|operator)(type|name|id)?"
    r"|by|who|role|user(name|id)?",
    "item_id": r".*(message|msg|mail|ticket|item|object|entity|resource|task|target"
    r"|case|issue|call|request)(id|ref|key|no|number)|ticket|item",
    "sender": r".*(from|sender|requester|reporter|customer|contact)(e?mail|addr(ess)?)?|email",
    "subject": r".*(subject|title|summary|headline|topic)(line)?",
    "tool": r"(tool|function)(name)?",
    "before_json": r"(old|previous|prev|before|original).*|arg(ument)?s|param(eter)?s|input",
    "after_json": r"(new|after).*",
    "text": r".*(comment|note|reason|feedback|remark)s?",
    "project": r"(project|repo(sitory)?|workspace)(name)?",
}
#: The starts of their words for our event types. An undoing comes before what it undoes.
_TYPES = {
    "restored": "unarchiv|unmut|unhid|unignor|undelet|restor|reopen|undo",
    "priority_override": "(de|re)?priorit|(de)?escalat|downgrad|upgrad",
    "ignored": "archiv|mute|dismiss|ignor|trash|delet|spam|hid[de]|discard",
    "rejected": "reject|den[iy]|declin|block|refus|disapprov|disallow",
    "approved": "approv|accept|allow",
    "edited": "edit|modif|amend",
    "correction": "correct(?:ed|ion)",
    "completed": "complet|done|clos|(re)?solv|replied",
}
_PRIORITIES = {
    "high": "p[01]|urgent|critical|highest",
    "medium": "p2|normal",
    "low": "p[345]|minor|lowest",
}
_PROGRAMS = r"bot\b|agent|system|\bauto|service|assistant|script|daemon|\b(cron|rules?|ai|api)\b"


def suggested_map(source: Source) -> str:
    """Lines to add to a message, or nothing if the sample suggests no more than was given."""
    sample = source.sample
    header = list(dict.fromkeys(name for row in sample for name in row))
    known = {ours: header[at[0]] for ours, at in source.names.positions(header).items()}
    guessed = _columns([name for name in header if name not in known.values()], known, sample)
    columns = known | guessed
    if "event_type" not in columns:
        return ""
    pairs = guessed | {
        ours: ",".join(theirs) for ours, theirs in _values(columns, source) if theirs
    }
    if not pairs:
        return ""
    given = source.options.mapping
    both = {
        k: f"{given[k]},{v}" if k in given and k not in guessed else v for k, v in pairs.items()
    }
    flags = (f"--map {shlex.quote(label(f'{k}={v}'))}" for k, v in {**given, **both}.items())
    return f"\nIts first rows suggest this. Check it before you use it:\n  {' '.join(flags)}"


def _columns(
    free: list[str], known: Mapping[str, str], sample: Sequence[Mapping[str, str]]
) -> dict[str, str]:
    def share_of_acts(name: str) -> float:
        """High for a column of a few words, some of which are things that people do to items."""
        values = {row.get(name, "").strip() for row in sample} - {""}
        return sum(bool(_type_of(each)) for each in values if len(each) < 30) / (len(values) or 1)

    found = {}
    free = [name for name in free if not any(other.startswith(f"{name}.") for other in free)]
    for ours, pattern in _COLUMNS.items():
        fitting = [name for name in free if re.fullmatch(pattern, plain(name))]
        if ours == "event_type":
            fitting += [name for name in free if share_of_acts(name) > 0.3]
            fitting.sort(key=share_of_acts, reverse=True)
        if fitting and ours not in known:
            found[ours] = fitting[0]
            free.remove(fitting[0])
    return found


def _values(columns: Mapping[str, str], source: Source) -> Iterator[tuple[str, list[str]]]:
    def commonest(ours: str) -> list[str]:
        counts = Counter(row.get(columns.get(ours, ""), "").strip() for row in source.sample)
        return [value for value, _ in counts.most_common(50) if value and "," not in value]

    names = source.names
    types = [each for each in commonest("event_type") if names.event_type(each) == "seen"]
    for ours in _TYPES:
        yield ours, [each for each in types if _type_of(each) == ours]
    changed = dict.fromkeys([*commonest("after_json"), *commonest("before_json")])
    for ours, pattern in _PRIORITIES.items():
        yield ours, [each for each in changed if re.fullmatch(pattern, plain(each))]
    actors = (each for each in commonest("actor") if not names.is_person(each))
    yield "user", [each for each in actors if not re.search(_PROGRAMS, _words(each))]


def _type_of(value: str) -> str:
    words = _words(value)
    return next((ours for ours, starts in _TYPES.items() if re.search(rf"\b({starts})", words)), "")


def _words(value: str) -> str:
    """`ticketArchived` and `TICKET_ARCHIVED` as "ticket archived"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", value).lower()
