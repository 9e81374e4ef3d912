"""Do not propose what another policy has: the user's own, or that of the evidence's project.

The evidence is mined a second time, against those rules. That result only tells which candidates
to leave out, so no word of those rules can reach a proposal.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.proposals.state import State
from prefpolicy.readers.projects import repository_at
from prefpolicy.runs.gather import Gathered
from prefpolicy.runs.logs import own_project
from prefpolicy.runs.personal import my_past_rules
from prefpolicy.store.item import count_units

_UNDECIDED = ("watching", "ready", "held")


def rules_elsewhere(found: Gathered, candidates: Sequence[Candidate]) -> list[PastRule]:
    """Each has a reason that says whose it is."""
    if not found.workspace:
        return []
    rules = list(my_past_rules(found.workspace))
    open_ = (each for each in candidates if each.status in ("ready", "held", "proposed"))
    projects = {item.project for each in open_ for item in each.support}
    for project in sorted(projects - {"", found.store.view.project}):
        for top in checkouts_named(found.reading.projects.names, project)[:1]:
            with suppress(PolicyError, OSError):  # Most projects have no policy.
                rules += _merged_in(Workspace.find(top), project)
    return rules


def _merged_in(workspace: Workspace, project: str) -> list[PastRule]:
    scopes, reason = (GLOBAL, own_project(workspace).casefold()), f"merged in {project}"
    merged = (rule for rule in workspace.policy().rules if rule.scope.casefold() in scopes)
    return [PastRule(replace(rule, scope=project), "known", reason=reason) for rule in merged]


def checkouts_named(names: Mapping[str, str], project: str) -> list[Path]:
    """The project's checkouts on this machine. `names` is as in `Projects`."""
    places = [place for place, name in names.items() if name.casefold() == project.casefold()]
    folders = (each for place in places for each in _in_any_case(Path(place)))
    found = filter(None, (repository_at(str(folder)) for folder in folders))
    tops = {Path(each.folder) for each in found if each.address.lower() in places}
    return sorted(top for top in tops if (top / ".git").exists())


def _in_any_case(path: Path) -> Iterator[Path]:
    """The existing folders with this path, which `Projects` keeps in lower case."""
    if not path.is_absolute():
        return
    if path.exists():
        yield path
        return
    for parent in _in_any_case(path.parent) if path.name else ():
        with suppress(OSError):
            yield from (each for each in parent.iterdir() if each.name.lower() == path.name)


def with_only(state: State, rules: Sequence[PastRule]) -> State:
    """The state to mine in, as if `rules` were all that had ever been decided."""
    return replace(state, policy=Policy(), proposals={}, dismissals={}, all_statuses=list(rules))


def without_known(
    candidates: Sequence[Candidate],
    rules: Sequence[PastRule],
    again: Sequence[Candidate],
    published: Collection[str],
) -> Iterator[Candidate]:
    """`again` are the candidates of the second mining, against `rules`."""
    by_id = {each.rule.id: each for each in rules}
    known = [each for each in again if each.rule.id in by_id and each.status not in _UNDECIDED]
    owners = {item.id: by_id[each.rule.id] for each in known for item in each.support}
    # One message can hold two wishes, and the second mining still finds the other.
    others = {each.rule.id for each in again} - {each.rule.id for each in known}
    by_text = {each.rule.sentence: each for each in rules}
    for each in candidates:
        owner = next((owners[item.id] for item in each.support if item.id in owners), None)
        rest = count_units([item for item in each.support if item.id not in owners])
        if each.status == "watching" and (same := by_text.get(each.rule.sentence)):
            # A model that was shown the rule has put its words on a lesson.
            yield replace(each, status=same.status, reason=same.reason)
        elif not owner or each.rule.id in others or rest >= THRESHOLD:
            yield each
        elif each.status in _UNDECIDED:
            reason = owner.reason + ", which you dropped" * (owner.status == "dropped")
            yield replace(each, status=owner.status, reason=reason, replaces="")
        elif each.status == "proposed" and each.rule.id not in published:
            yield replace(each, doubt=f"it is {owner.reason}")
        else:
            yield each
