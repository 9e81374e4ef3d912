"""Decide what importing a file adds, changes and removes: one commit an entry, or a refusal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from prefpolicy.check.rules import errors_from
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.outputs.edits import Edit
from prefpolicy.outputs.formats.base import OutputEntry
from prefpolicy.outputs.parsing import (
    EntryParser,
    ParsedEntry,
    UnusableValueError,
    from_source,
)
from prefpolicy.policy.action_words import lost_action
from prefpolicy.policy.change import Change, Removal, addition, commit_message, removal, rewrite
from prefpolicy.policy.config import CONFIG_FILE
from prefpolicy.policy.conflict import clash
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import by_weight, cap_of, pool_of
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.policy.rulefile import dump_rule
from prefpolicy.sync.export_file import Export, merge_config
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact


class Skipped(NamedTuple):
    text: str
    reason: str


class ImportPlan:
    """The commits of one import, with the rules that they add, change and remove."""

    def __init__(self, policy: Policy, parser: EntryParser) -> None:
        self.parser = parser
        self.added: list[Rule] = []
        self.changed: list[Rule] = []
        self.removed: list[Rule] = []
        self.skipped: list[Skipped] = []
        #: From an export: whether it changes the config, and the files of its new dismissals.
        self.config = False
        self.dismissed: dict[str, str] = {}
        #: The file's entries that the policy cannot hold, and which stay in the file only.
        self.left_behind: list[OutputEntry] = []
        #: What the person should know of the changes.
        self.notes: list[str] = []
        self._name = PurePath(parser.name).name
        self._reason = f"Imported from {self._name}."
        self._start = self._policy = policy
        self._edits: list[Change] = []
        self._additions: list[Change] = []

    def take_export(self, export: Export) -> None:
        project = self.parser.project
        self._take(
            [
                from_source(rule_id, source, f"{self._name}, rule {shorten(rule_id, 60)}", project)
                for rule_id, source in export.rules.items()
            ]
        )

    def take_config(self, own: str, exported: str) -> None:
        merged, kept = merge_config(own, exported, f"{self._name}, config")
        for name in kept:
            self.skipped.append(Skipped(f"config: {name}", "this policy sets its own"))
        if merged != own:
            message = commit_message("Change config", f"as in {self._name}")
            self._edits.append(Change(message, files={CONFIG_FILE: merged}))
            self.config = True

    def take_edits(self, edits: Sequence[Edit]) -> None:
        """Change the policy as a person changed the file."""
        new, reworded, gone = [], [], []
        for kind, entry, rule, was, _ in edits:
            # An edit to a rule that has since changed or gone can only add an entry.
            old = rule if rule and self._start.by_id.get(rule.id) == rule else None
            if kind == "kept" and old and not was:
                self._skip(old, f"the policy has it, as {old.id}")
            elif kind == "removed" and old:
                gone.append((old, entry.key))
            elif kind in ("added", "reworded", "replaced") and (parsed := self._read(entry)):
                if kind == "reworded" and old:
                    reworded.append((old, parsed))
                else:
                    new.append(parsed)
                    gone += [(old, entry.key)] if old else []
        undecided = {entry.key for entry in self.left_behind}
        for old in (rule for rule, key in gone if key not in undecided):
            self._record(removal("Forget", [old], f"Deleted from {self._name}."))
            self.removed.append(old)
        for old, parsed in reworded:
            self._revise(old, parsed)
        self._take(new)

    def take_what_fits(self, entries: Sequence[OutputEntry]) -> None:
        """Skip what cannot be an entry or has no room, from the top of the file down."""
        for entry in entries:
            try:
                parsed = self.parser.read(entry)
            except InputError as error:
                self.skipped.append(Skipped(shorten(redact(entry.typed), 60), str(error)))
                continue
            rule = parsed.rule
            used = sum(pool_of(each) == pool_of(rule) for each in self._policy.rules)
            if rival := self._clashing(rule, "contradiction"):
                self._skip(rule, f"it contradicts {rival.id}")
            elif used < cap_of(rule) or self._clashing(rule, "duplicate"):
                self._take([parsed])
            else:
                self._skip(rule, f"the {rule.scope} scope is at its cap of {cap_of(rule)}")

    def changes(self) -> list[Change]:
        """The commits in order, unless the policy that they leave would fail its check."""
        self._refuse_past_cap()
        changes = [*self._edits, *reversed(self._additions)]
        sources = {name: text for change in changes for name, text in change.sources.items()}
        if errors := errors_from(self._start, sources):
            words = {self._policy.path(rule.id): rule.sentence for rule in self._policy.rules}
            lines = "\n".join(
                f'  [{error.code}] "{words.get(error.path, error.path)}": {error.message}'
                for error in errors
            )
            raise PolicyError(f"Nothing was imported from {self._name}:\n{lines}")
        return changes

    def _read(self, entry: OutputEntry) -> ParsedEntry | None:
        try:
            return self.parser.read(entry)
        except UnusableValueError as error:
            self.skipped.append(Skipped(shorten(redact(entry.key), 80), str(error)))
            self.left_behind.append(entry)
            return None

    def _take(self, found: Sequence[ParsedEntry]) -> None:
        """Add entries newest first, so that the newer of two duplicates stays."""
        for parsed in sorted(found, key=lambda one: one.rule.date, reverse=True):
            rule = parsed.rule
            if parsed.whole and rule.id in self._start.sources:
                self._supersede(self._start.by_id.get(rule.id), parsed)
            elif twin := self._clashing(rule, "duplicate"):
                self._skip(rule, f"the policy has it, as {twin.id}")
            elif not (rival := self._clashing(rule, "contradiction")):
                self._add(parsed)
            elif rule.is_sole_value and rival.is_setting and rival in self._start.rules:
                self._supersede(rival, parsed)
            else:
                self._settle_contradiction(rival, parsed)

    def _clashing(self, rule: Rule, how: str, but: str = "") -> Rule | None:
        others = (other for other in self._policy.rules if other.id != but)
        return next((other for other in others if clash(rule, other) == how), None)

    def _supersede(self, old: Rule | None, parsed: ParsedEntry) -> None:
        """Precedence decides between two versions of an entry, and the file wins a tie."""
        rule = parsed.rule
        if not old:  # Its file cannot be read.
            self._write(rule, parsed.source)
        elif old == rule:
            self._skip(rule, f"the policy has it, as {old.id}")
        elif parsed.dated and rule.date < old.date and rule.learned == old.learned:
            self._skip(rule, f"the policy's {old.id} is newer")
        else:
            self._revise(old, parsed)

    def _settle_contradiction(self, rival: Rule, parsed: ParsedEntry) -> None:
        """Precedence decides between two opposites, unless a person stated both."""
        rule, is_new = parsed.rule, rival.id not in self._start.sources
        if not rule.learned and not rival.learned:
            where = "in the same file" if is_new else f"the policy's {rival.id}"
            raise PolicyError(
                f'Nothing was imported: {parsed.place}: "{rule.sentence}" contradicts '
                f'"{rival.sentence}" ({where}). Take one of them out.'
            )
        wins = by_weight([rival, rule])[0] is rule
        if is_new and (wins or parsed.whole):  # An export is restored with both.
            self._add(parsed)
        elif wins:
            self._add(parsed, [Removal(rival, "replaces")])
        else:
            self._skip(rule, f'it gives way to {rival.id}, which says "{rival.sentence}"')

    def _revise(self, old: Rule, parsed: ParsedEntry) -> None:
        rule = parsed.rule
        if rule.learned and not old.learned:
            self._skip(rule, f"it was learned, and the policy's {old.id} was stated")
        elif twin := self._clashing(replace(rule, scope=old.scope), "duplicate", but=old.id):
            self._record(removal("Forget", [old], f"Reworded in {self._name} to repeat {twin.id}."))
            self.removed.append(old)
        elif parsed.verbatim and rule.id == old.id:
            self._write(rule, parsed.source)
        else:
            new = self.parser.reword(old, self._policy.sources[old.id], parsed)
            if new.rule == old:
                self._skip(rule, f"the policy has it, as {old.id}")
            else:
                self.notes += filter(None, [lost_action(old, new.rule)])
                self._write(new.rule, new.source)

    def _write(self, rule: Rule, source: str) -> None:
        verb = "Change setting" if rule.is_setting else "Change rule"
        self._record(rewrite(verb, rule, source, self._reason))
        self.changed.append(rule)

    def _add(self, parsed: ParsedEntry, removes: Sequence[Removal] = ()) -> None:
        rule, source = parsed.rule, parsed.source
        while rule.id.casefold() in map(str.casefold, self._policy.sources):
            rule = replace(rule, id=make_id(rule.sentence, rule.id))
            source = parsed.source if parsed.whole else dump_rule(rule)
        change = addition(rule, source, removes, self._reason)
        self._additions.append(change)
        self._policy = self._policy.with_sources(change.sources)
        self.added.append(rule)
        self.removed += [gone.rule for gone in removes]

    def _record(self, change: Change) -> None:
        self._edits.append(change)
        self._policy = self._policy.with_sources(change.sources)

    def _skip(self, rule: Rule, reason: str) -> None:
        self.skipped.append(Skipped(rule.sentence, reason))

    def _refuse_past_cap(self) -> None:
        sizes = Counter(map(pool_of, self._policy.rules))
        new = Counter(map(pool_of, self.added))
        for rule in self.added:
            pool, cap = pool_of(rule), cap_of(rule)
            if sizes[pool] > cap:
                noun = "setting" if rule.is_setting else "rule"
                raise PolicyError(
                    f"Nothing was imported: {self._name} has {plural(new[pool], f'new {noun}')}, "
                    f"which would make {sizes[pool]} in the {rule.scope} scope, and the cap is "
                    f"{cap}. Take {sizes[pool] - cap} out of the file, or make room with "
                    "`prefpolicy forget ID`."
                )
