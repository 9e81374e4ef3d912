"""`show`: look up one entry, whatever its status, with its commit and its evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

from prefpolicy.errors import InputError
from prefpolicy.git.history import Revision
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import PastRule
from prefpolicy.policy.keys import full_key
from prefpolicy.policy.match import fold
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.plan.proposal import find_id
from prefpolicy.proposals.state import read_state
from prefpolicy.store.item import Item
from prefpolicy.store.store import Store


@dataclass(frozen=True)
class Details:
    past_rule: PastRule
    #: The commit that brought it, gave a setting its value, or dropped it.
    revision: Revision | None
    #: Its branch's commit, while it is proposed.
    tip: str | None
    #: Those of its corrections and exceptions that this machine's store holds.
    items: list[Item]


def details(workspace: Workspace, given: str) -> list[Details]:
    """The entry with this id, or each active one with this key."""
    state = read_state(workspace)
    given = full_key(given, state.policy.rules)
    known = {each.rule.id: each for each in state.past_rules}
    names = [rule.id for rule in state.policy.rules if rule.key and fold(rule.key) == fold(given)]
    if not names:
        name = (
            given if given in known else find_id(given, state.policy.by_id) or find_id(given, known)
        )
        if not name:
            raise InputError(
                f"No entry has the id or key {given!r}. `prefpolicy show` lists the active ones, "
                "`review` the proposals and `scan` the candidates."
            )
        names = [name]
    history = workspace.history(state.base)
    items = stored_items(workspace, (known[name].rule for name in names))
    found = []
    for name in names:
        status = known[name].status
        revision = history.latest().get(name) if status in ("known", "dropped") else None
        if status == "known" and not known[name].rule.is_setting:
            revision = history.arrival(name)
        tips = (each.tip for each in state.proposals.values() if each.main_file == name)
        tip = next(tips, None) if status == "proposed" else None
        found.append(Details(known[name], revision, tip, items[name]))
    return found


def stored_items(workspace: Workspace, rules: Iterable[Rule]) -> dict[str, list[Item]]:
    """The corrections and the exceptions that each rule cites, by its id."""
    cited = {r.id: {*r.cited, *(r.evidence.exception_ids if r.evidence else ())} for r in rules}
    items: list[Item] = []
    if wanted := set[str]().union(*cited.values()):
        with Store.scratch(workspace.store_path) as store:
            items = store.items(wanted)
    return {name: [item for item in items if item.id in ids] for name, ids in cited.items()}
