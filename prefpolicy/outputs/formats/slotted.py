"""The block of a committed output: numbered slots, each of which holds one entry or none.

Git merges and reverts changes to two lines only if an unchanged line lies between them. Here a
slot's anchor always does, and no line depends on any other.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from prefpolicy.outputs.formats.base import FormatError, OutputEntry
from prefpolicy.outputs.formats.bullets import (
    ANCHOR,
    BEGIN,
    END,
    UNFORMATTED_END,
    UNFORMATTED_START,
    Block,
)
from prefpolicy.outputs.formats.escaping import unformatted
from prefpolicy.outputs.formats.markdown import Document, newline_of
from prefpolicy.policy.rule import RULE_CAP

#: Rules have the first slots, so there is no room for one too many. Settings have the rest, which
#: are added this many at a time.
SPARE = 5
#: The slot number of any lines above the first anchor.
NO_SLOT = 0
#: Begins the comment that holds the slot of a rule that is in a path-scoped file.
POINTER = "<!-- prefpolicy:see "

#: A committed output's path, and a slot in it.
Place: TypeAlias = tuple[str, int]
#: What each changed slot held before and after; None where there is no such slot.
SlotEdits: TypeAlias = Mapping[Place, tuple[str | None, str | None]]

_NOTE = "<!-- After editing a line or its rule file, run `prefpolicy sync --commit`. -->"
#: How the lines start that stand between a marker and the slots.
_FRAME = (*UNFORMATTED_START, UNFORMATTED_END, f"## {Block.title}", "<!-- After editing a line")
_BULLET = re.compile(r"\s*[-*+]\s+")
_CONFLICT = re.compile(r"(?:<{7}|\|{7}|={7}|>{7})(?:\s|$)")


class Line(NamedTuple):
    """A bullet, or whatever else a person or a conflict has left in a slot."""

    raw: str
    number: int = 0

    @property
    def words(self) -> str:
        bullet = _BULLET.match(self.raw)
        return " ".join(self.raw[bullet.end() if bullet else 0 :].split())

    @property
    def key(self) -> str:
        return unformatted(self.words)

    @property
    def is_conflict_marker(self) -> bool:
        return bool(_CONFLICT.match(self.raw))

    @property
    def is_prose(self) -> bool:
        """Whether a person may have written it."""
        return not (self.is_conflict_marker or self.words.startswith(POINTER))

    def as_entry(self, slot: int) -> OutputEntry:
        """Its `identity` is the line's key. Only prose has `typed` words."""
        return OutputEntry(
            self.words, line=self.number, typed=self.words if self.is_prose else "", slot=slot
        )


def with_markers(text: str) -> str:
    """`text` with one pair of markers around its slots, whichever markers it has now."""
    document, newline = Document(text), newline_of(text)
    rows = zip(document.lines, document.prose, strict=True)
    kept = [(raw, prose) for raw, prose in rows if not prose.lstrip().startswith((BEGIN, END))]
    anchors = [at for at, (_, prose) in enumerate(kept) if ANCHOR.match(prose)]
    if not anchors:
        return text
    lines, start, stop = [raw for raw, _ in kept], anchors[0], anchors[-1] + 1
    while start and (not lines[start - 1].strip() or lines[start - 1].startswith(_FRAME)):
        start -= 1
    while stop < len(lines) and lines[stop].strip() in ("", UNFORMATTED_END):
        stop += 1
    block = "".join(lines[start:stop]).rstrip() + newline
    return "".join(
        [*lines[:start], f"{BEGIN} -->{newline}{block}{END} -->{newline}", *lines[stop:]]
    )


class SlotBlock:
    """A file's text, split at the slots. Whatever is not changed is written back as it was."""

    def __init__(self, text: str, format: Block) -> None:
        self._newline = newline_of(text)
        lines, region = format.framed(text)
        starts = (at for at in region if ANCHOR.match(lines[at]) or _BULLET.match(lines[at]))
        stop = region.stop
        while stop > region.start and lines[stop - 1].strip() in ("", UNFORMATTED_END):
            stop -= 1
        start = next(starts, stop)
        self._above, self._closing = "".join(lines[:start]), "".join(lines[stop : region.stop + 1])
        self._below = "".join(lines[region.stop + 1 :])
        self._before = "".join(lines[: region.start - 1])
        #: The number of the line on which the block begins.
        self.begins = region.start
        self._anchors: dict[int, str] = {}
        self.slots: dict[int, list[Line]] = {NO_SLOT: []}
        self._read(lines, range(start, stop))
        if not self.has_slots and f"  <!-- {RULE_CAP + 1} -->" in Document(self.outside).prose:
            # Otherwise the rules' lines would pass for hand-written ones.
            raise FormatError(
                f"it has numbered slots outside the markers; put `{BEGIN} -->` above the slots "
                f"and `{END} -->` below them, or delete them"
            )

    def _read(self, lines: Sequence[str], span: range) -> None:
        slot = NO_SLOT
        for at in span:
            raw, held = lines[at], self.slots[slot]
            if anchor := ANCHOR.match(raw):
                slot = int(anchor[1])
                self._anchors[slot] = raw
                self.slots.setdefault(slot, [])
            elif held and not _BULLET.match(raw) and raw[0].isspace() and POINTER not in raw:
                held[-1] = held[-1]._replace(raw=held[-1].raw + raw)
            elif raw.strip():
                held.append(Line(raw, at + 1))
            else:
                self._anchors[slot] += raw

    @property
    def text(self) -> str:
        body = (
            self._anchors.get(slot, "") + "".join(line.raw for line in self.slots[slot])
            for slot in sorted(self.slots)
        )
        return self._above + "".join(body) + self._closing + self._below

    @property
    def outside(self) -> str:
        return self._before + self._below

    @property
    def without_block(self) -> str:
        parts = self._before.rstrip("\r\n"), self._below.strip("\r\n")
        return self._newline.join(part + self._newline for part in parts if part)

    @property
    def has_anchors(self) -> bool:
        return len(self.slots) > 1

    @property
    def has_slots(self) -> bool:
        return all(slot in self.slots for slot in range(1, RULE_CAP + 2))

    @property
    def setting_slots(self) -> int:
        return sum(slot > RULE_CAP for slot in self._usable())

    def lines(self) -> Iterator[tuple[int, Line]]:
        return ((slot, line) for slot, held in self.slots.items() for line in held)

    def entries(self) -> list[OutputEntry]:
        return [line.as_entry(slot) for slot, line in self.lines()]

    def _usable(self) -> list[int]:
        """The last anchor only closes the slot above it, so that more can be added below."""
        return sorted(self.slots)[1:-1]

    def free(self, for_setting: bool, but: Collection[str] = ()) -> list[int]:
        """The slots that hold nothing, or nothing `but` lines with these keys."""
        ours = (slot for slot in self._usable() if (slot > RULE_CAP) == for_setting)
        return [slot for slot in ours if all(line.key in but for line in self.slots[slot])]

    def make_slots(self, settings: int) -> None:
        """Add the anchors that are missing, with some to spare beyond that many settings."""
        if not self._anchors:
            self._above = self._above.rstrip() + self._newline * 2 + _NOTE + self._newline
        for slot in range(1, RULE_CAP + settings + SPARE + 2):
            # Indented, an anchor belongs to the bullet above it, and the list renders as one.
            self._anchors.setdefault(slot, f"  <!-- {slot} -->{self._newline}")
            self.slots.setdefault(slot, [])

    def put(self, slot: int, words: str) -> None:
        start = "  " if words.startswith(POINTER) else "- "
        self.slots[slot] = [Line(start + words + self._newline)]

    def clear(self, keys: Collection[str]) -> list[int]:
        """Take out these lines, and return the slots that held them."""
        found = [slot for slot, line in self.lines() if line.key in keys]
        for slot in found:
            self.slots[slot] = [line for line in self.slots[slot] if line.key not in keys]
        return found

    def move_below(self, keys: Collection[str]) -> None:
        """Keep a person's lines as their own instructions, right after the block."""
        if lines := [line for _, line in self.lines() if line.key in keys]:
            self.clear(keys)
            gap = self._newline * (1 if self._closing.endswith(("\n", "\r")) else 2)
            self._below = gap + "".join(line.raw for line in lines) + self._below
