"""Read and write proposal branches, and tell ours from those that a person has touched."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from prefpolicy.git.commands import FileDiff, LogEntry
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.outputs.formats.slotted import Place, SlotEdits
from prefpolicy.outputs.path_files import outputs_in
from prefpolicy.policy import yamlio
from prefpolicy.policy.change import Author, Change
from prefpolicy.policy.policy import SUFFIX
from prefpolicy.policy.rule import identity_of
from prefpolicy.proposals.plan.proposal import PREFIX, REPAIR, Proposal

_DIGEST_TRAILER = re.compile(r"\n+Prefpolicy-Digest: (\w+)\s*\Z")


class Branch(NamedTuple):
    """One proposal's branch here, and on the remote when that was last fetched."""

    id: str
    local: Proposal | None
    fetched: Proposal | None
    #: The version that is waiting for a decision, if either is.
    open: Proposal | None


def read_branches(workspace: Workspace, base: str, *, remote_first: bool) -> Mapping[str, Branch]:
    tips = workspace.git.tips(f"refs/heads/{PREFIX}", workspace.tracking(PREFIX))
    # A run reads the state again after any wait, and mostly finds the same commits.
    key = ("branches", base, *tips.items(), remote_first, workspace.repository.is_shallow())
    return workspace.once(key, lambda: _read_branches(workspace, base, tips, remote_first))


def _read_branches(
    workspace: Workspace, base: str, refs: Mapping[str, str], remote_first: bool
) -> Mapping[str, Branch]:
    local, fetched, branches = f"refs/heads/{PREFIX}", workspace.tracking(PREFIX), {}
    reader = _BranchReader(workspace, base, sorted(set(refs.values())))
    for name in sorted({ref.removeprefix(local).removeprefix(fetched) for ref in refs}):
        tips = refs.get(local + name), refs.get(fetched + name)
        read = {tip: reader.read(name, tip) for tip in set(tips) if tip}
        here, there = (read.get(tip or "") for tip in tips)
        waiting = [each for each in (here, there) if each and not each.landed]
        if len(waiting) == 2 and _prefers_fetched(workspace, *waiting, remote_first=remote_first):
            waiting.reverse()
        branches[name] = Branch(name, here, there, waiting[0] if waiting else None)
    return branches


def _prefers_fetched(
    workspace: Workspace, here: Proposal, there: Proposal, *, remote_first: bool
) -> bool:
    """Whether to use the remote's version. An edited one wins, and of two edited, the later."""
    if here.unedited or there.unedited:
        return remote_first if here.unedited and there.unedited else here.unedited
    return workspace.git.is_ancestor(here.tip, there.tip)


def read_proposal(workspace: Workspace, proposal_id: str, tip: str, base: str) -> Proposal:
    return _BranchReader(workspace, base, [tip]).read(proposal_id, tip)


class _BranchReader:
    """Reads the proposals at `tips`. The number of git processes does not grow with theirs."""

    def __init__(self, workspace: Workspace, base: str, tips: Sequence[str]) -> None:
        self._workspace, self._git, self._base, self._tips = workspace, workspace.git, base, tips

    @cached_property
    def _commits(self) -> dict[str, LogEntry]:
        return {each.commit: each for each in self._git.log("--no-walk", *self._tips)}

    @cached_property
    def _unmerged(self) -> set[str]:
        return self._git.commits_outside(self._base, self._tips)

    def read(self, proposal_id: str, tip: str) -> Proposal:
        workspace, commit = self._workspace, self._commits[tip]
        trailer = _DIGEST_TRAILER.search(commit.message)
        message = _DIGEST_TRAILER.sub("", commit.message).rstrip("\n") + "\n"
        unedited, author = False, commit.author
        if trailer and len(commit.parents) == 1:
            fork, touches = commit.parents[0], commit.touches
            blobs = _blobs(workspace, touches)
            files = {each.path: blobs.get(each.new) for each in touches}
            unedited = trailer[1] == _digest(fork, files, message)
        if not unedited:
            fork = self._git.merge_base(tip, self._base) or tip
            touches = self._git.touched(fork, tip)
            if commit.parents != [fork] and fork != tip:
                author = self._git.log("--first-parent", f"{fork}..{tip}")[-1].author
            blobs = _blobs(workspace, [each for each in touches if _rule_id(workspace, each.path)])
        rules = {name: each for each in touches if (name := _rule_id(workspace, each.path))}
        texts = {blob: yamlio.decode(content) for blob, content in blobs.items()}
        adds = not all(each.old for each in rules.values())
        proposal = Proposal(
            id=proposal_id,
            tip=tip,
            fork=fork,
            change=Change(
                message,
                {name: texts.get(each.new) for name, each in rules.items()},
                mends=bool(re.fullmatch(rf"{REPAIR}-\w{{6}}", proposal_id)) and not adds,
            ),
            before={name: texts[each.old] for name, each in rules.items() if each.old in texts},
            unedited=unedited,
            only_rules=len(rules) == len(touches),
            disposable=unedited,
            author=author,
            is_own=self._git.is_me(author),
        )
        if not proposal.only_rules:
            others = {each.path for each in touches if each not in rules.values()}
            proposal = _with_lines(workspace, proposal, others)
        if fork == self._base != tip:
            return proposal
        return self._against_base(proposal, touches, rules.get(proposal.main_file or ""))

    def _against_base(
        self, proposal: Proposal, touches: list[FileDiff], main: FileDiff | None
    ) -> Proposal:
        """Whether the base, which has moved, has taken the proposal or could conflict with it."""
        workspace = self._workspace
        if proposal.tip not in self._unmerged:
            return replace(proposal, landed=True, disposable=True)
        span = f"{proposal.fork}..{self._base}"
        log = self._git.log("--full-history", span, path=workspace.rules_folder)
        paths = {_identity(each) for each in touches}
        since = [each for entry in log for each in entry.touches if _identity(each) in paths]
        # If it holds only rules and their lines, the rule files show what was merged.
        work = [one for one in touches if not proposal.only_rules or _rule_id(workspace, one.path)]
        taken = {(each.path, each.new) for each in since}
        # An added file counts whatever its words are, because a reviewer may have changed them.
        landed = main is not None and any(
            _identity(each) == _identity(main)
            and (each.new == main.new or not (each.old or main.old))
            for each in since
        )
        is_all_taken = landed and all((one.path, one.new) in taken for one in work)
        return replace(
            proposal,
            landed=landed,
            behind=bool(since) or proposal.fork in self._unmerged,
            disposable=proposal.unedited or is_all_taken,
        )


def _with_lines(workspace: Workspace, proposal: Proposal, paths: set[str]) -> Proposal:
    """Add what the proposal does to committed outputs. Rewording a line rewords its rule."""
    old = Delivery.at(workspace, proposal.fork)
    contents = outputs_in(workspace.git, proposal.tip, old.outputs)
    new = replace(old, commit=proposal.tip, contents=contents)
    known = {each.path for each in old.outputs}
    if paths - known:
        known = known.union(*(each.path_files().found for each in (old, new)))
    if not paths & known:
        return proposal
    if proposal.unedited or not paths <= known:
        return replace(proposal, only_rules=proposal.unedited)
    policy = workspace.policy(proposal.fork).with_sources(proposal.change.sources)
    mended, sources = new.mend(policy), proposal.change.sources
    if (
        old.by_hand() != new.by_hand()
        or mended.moves_lines
        or mended.doubts
        or not mended.sources.keys() <= sources.keys()
    ):
        return proposal
    change = replace(proposal.change, sources={**sources, **mended.sources})
    return replace(proposal, change=change, only_rules=True)


def _identity(touch: FileDiff) -> str:
    """A key for a rule's file that stays the same when a rewording renames it."""
    return identity_of(touch.path.removesuffix(SUFFIX))


def reserved(workspace: Workspace, proposals: Iterable[Proposal]) -> set[Place]:
    """The slots that these proposals will change."""
    return {place for each in proposals for place in _slot_edits(workspace, each)}


def _slot_edits(workspace: Workspace, proposal: Proposal) -> SlotEdits:
    def read() -> SlotEdits:
        old = Delivery.at(workspace, proposal.fork)
        return old.edits(outputs_in(workspace.git, proposal.tip, old.outputs))

    return workspace.once(("slot edits", proposal.fork, proposal.tip), read)


def commit_proposals(
    workspace: Workspace, base: str, changes: Mapping[str, Change], waiting: Iterable[Proposal]
) -> dict[str, str]:
    """The commit for each change, by id. Each has slots that no other `waiting` proposal has.

    A proposal that is waiting already keeps its commit, if that is unchanged and still merges.
    """
    delivery, tips = Delivery.at(workspace, base), {}
    proposals = {each.id: each for each in waiting}
    for name, change in changes.items():
        old = proposals.pop(name, None)
        own = _slot_edits(workspace, old) if old else {}
        files = delivery.files_of(change, reserved(workspace, proposals.values()), own)
        kept = old and not old.behind and (old.change, own) == (change, delivery.edits(files))
        if old and kept and workspace.git.lacks_signature(old.tip):
            kept = False  # A background run made it.
        # Bringing a teammate's proposal up to date does not make it ours.
        author = old.author if old and not old.is_own and old.author and old.author.name else None
        tips[name] = old.tip if old and kept else _commit(workspace, base, change, files, author)
        proposals[name] = Proposal(id=name, tip=tips[name], fork=base, change=change)
    return tips


def _commit(
    workspace: Workspace,
    base: str,
    change: Change,
    files: Mapping[str, bytes | None],
    author: Author | None,
) -> str:
    """A commit on `base`, with a digest by which any clone can tell if a person has changed it."""
    has_trailers = change.message.rpartition("\n\n")[2].startswith("Prefpolicy-")
    gap = "" if has_trailers else "\n"
    trailer = f"{gap}Prefpolicy-Digest: {_digest(base, files, change.message)}\n"
    return workspace.git.commit([base], files, change.message + trailer, author)


def _digest(parent: str, files: Mapping[str, bytes | None], message: str) -> str:
    return hashlib.sha256(ascii((parent, sorted(files.items()), message)).encode()).hexdigest()[:16]


def _blobs(workspace: Workspace, touches: Iterable[FileDiff]) -> dict[str, bytes]:
    return workspace.git.blobs(blob for each in touches for blob in (each.old, each.new) if blob)


def _rule_id(workspace: Workspace, path: str) -> str | None:
    folder, _, name = path.rpartition("/")
    is_rule = folder == workspace.rules_folder and name.endswith(SUFFIX)
    return name.removesuffix(SUFFIX) if is_rule else None
