"""What an import did."""

from dataclasses import dataclass, field
from typing import NamedTuple

from prefpolicy.policy.rule import Rule


class Skipped(NamedTuple):
    text: str
    reason: str


@dataclass
class ImportResult:
    added: list[Rule] = field(default_factory=list)
    changed: list[Rule] = field(default_factory=list)
    removed: list[Rule] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    #: From an export: whether it changes the config, and the dismissals that it brings back.
    config: bool = False
    dismissed: list[str] = field(default_factory=list)
