"""When each rule file was added, changed and removed, read from the git log."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

from prefpolicy.clock import timestamp
from prefpolicy.git.commands import Git
from prefpolicy.policy import yamlio
from prefpolicy.policy.change import reason_in
from prefpolicy.policy.policy import SUFFIX, Policy
from prefpolicy.policy.rule import Rule


def _effect(rule: Rule) -> tuple[object, ...]:
    """What reaches an agent. Until a rule is enforced, its `steps` only measure it."""
    enforcement = rule.enforced and (rule.enforced, rule.steps)
    return rule.sentence, rule.scope, rule.action, rule.match, enforcement


@dataclass(frozen=True)
class RuleVersion:
    """What one commit did to one rule file."""

    id: str
    change: Literal["added", "changed", "removed"]
    #: The file after the commit; for a removal, before it.
    blob: str
    commit: str
    is_merge: bool
    #: When it reached the branch, in UTC as `YYYY-MM-DDTHH:MM:SSZ`.
    when: str
    author: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def why(self) -> str:
        """The message's own explanation, else its subject."""
        if re.search(rf"^Prefpolicy-Evicts: {re.escape(self.id)}$", self.message, re.MULTILINE):
            return "Evicted to stay within the cap."
        if re.search(rf"^Prefpolicy-Replaces: {re.escape(self.id)}$", self.message, re.MULTILINE):
            return f"Replaced. {self.subject}"
        if re.search(rf"^Prefpolicy-Merges: {re.escape(self.id)}$", self.message, re.MULTILINE):
            return f"Merged with another rule. {self.subject}"
        if self.subject.startswith('Revert "'):
            return f"Reverted by {self.commit[:8]}."
        return reason_in(self.message)


class History:
    def __init__(self, git: Git, commit: str, rules_folder: str) -> None:
        self._git = git
        self._commit = commit
        self._folder = rules_folder

    def _log(self, *options: str) -> Iterator[RuleVersion]:
        folder = self._folder
        for entry in self._git.log(
            *options, "--reverse", "--date-order", self._commit, path=folder
        ):
            when = timestamp(datetime.datetime.fromtimestamp(entry.time, datetime.UTC))
            for path, old, new in entry.touches:
                name = path.removeprefix(f"{folder}/")
                if name.endswith(SUFFIX) and "/" not in name:
                    yield RuleVersion(
                        id=name.removesuffix(SUFFIX),
                        change="changed" if old and new else "added" if new else "removed",
                        blob=new or old,
                        commit=entry.commit,
                        is_merge=len(entry.parents) > 1,
                        when=when,
                        author=entry.author.name,
                        message=entry.message.strip(),
                    )

    @cached_property
    def revisions(self) -> list[RuleVersion]:
        """Oldest first. Each has the commit that made the change, and the time of its merge."""
        everything = list(self._log("--full-history"))
        made = [each for each in everything if not each.is_merge]
        if len(made) == len(everything):
            return made
        place = {each.commit: at for at, each in enumerate(everything)}
        arrival = {}
        for merge in self._log("--first-parent"):
            if not merge.is_merge:
                continue
            origins = [
                each
                for each in made
                if (each.id, each.blob, each.change == "removed")
                == (merge.id, merge.blob, merge.change == "removed")
                and place[each.commit] < place[merge.commit]
            ]
            if not origins:  # Made in the merge itself.
                made.append(merge)
            arrival[origins[-1] if origins else merge] = merge
        made.sort(key=lambda each: place[arrival.get(each, each).commit])
        return [replace(each, when=arrival.get(each, each).when) for each in made]

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        return self._git.blobs(each.blob for each in self.revisions)

    def rule_at(self, revision: RuleVersion) -> Rule | None:
        source = yamlio.decode(self._contents.get(revision.blob, b""))
        return Policy(self._folder).parse(revision.id, source)[0]

    @cached_property
    def rules(self) -> list[Rule]:
        """Every version that any entry has had."""
        return list(filter(None, map(self.rule_at, self.revisions)))

    def arrival(self, rule_id: str) -> RuleVersion | None:
        """The revision that last added the entry."""
        added = [each for each in self.revisions if each.id == rule_id and each.change == "added"]
        return added[-1] if added else None

    def last_edit(self, rule: Rule) -> RuleVersion | None:
        """The revision that last changed what an active rule says, or how it is enforced."""
        return self._last_edit(rule)[0]

    def was_last_enforced(self, rule: Rule) -> bool:
        """Whether the rule's last edit is the one that enforced it."""
        old = self._last_edit(rule)[1]
        return bool(rule.enforced and old and not old.enforced)

    def _last_edit(self, rule: Rule) -> tuple[RuleVersion | None, Rule | None]:
        """The revision, and the rule as it was before."""
        own = [each for each in self.revisions if each.id == rule.id]
        for later, earlier in pairwise(reversed(own)):
            if later.change != "changed":
                break
            old = self.rule_at(earlier)
            if not old or _effect(old) != _effect(rule):
                return later, old
        return None, None

    def removed_ids(self) -> list[str]:
        return sorted({each.id for each in self.revisions if each.change == "removed"})

    def latest(self) -> dict[str, RuleVersion]:
        return {each.id: each for each in self.revisions}
