"""Plan a run so that the next one, on the same evidence, has nothing left to do.

Mining depends on the open proposals. Withdrawing one frees its corrections for another rule, and
opening one explains corrections that had made others look like chance.
"""

from collections.abc import Callable, Collection, Mapping

from prefpolicy.plan.drafts import Draft
from prefpolicy.plan.run import Plan, Situation, plan_run
from prefpolicy.plan.survey import in_order


def plan_in_rounds(after: Callable[[Collection[str], Mapping[str, Draft]], Situation]) -> Plan:
    """`after` mines as if some proposals had been withdrawn, and others opened and pinned."""
    withdrawn: dict[str, str] = {}
    opened: dict[str, Draft] = {}
    while True:
        given = after(withdrawn, opened)
        plan = plan_run(given)
        if plan.withdrawn:
            withdrawn |= plan.withdrawn
            continue
        new = {name: draft for name, draft in plan.drafts.items() if name not in given.proposals}
        opened |= new
        if len(given.proposals) + len(new) >= given.limit or not _may_free_others(plan, new):
            break
    candidates = {each.rule.id: each for each in plan.candidates}
    candidates |= {name: draft.candidate for name, draft in opened.items() if draft.candidate}
    return Plan(
        drafts=opened | plan.drafts,
        withdrawn={name: why for name, why in withdrawn.items() if name not in opened},
        candidates=in_order(candidates.values()),
    )


def _may_free_others(plan: Plan, new: Mapping[str, Draft]) -> bool:
    """Mining again takes time, and only a rule with conditions accounts for rows."""
    held = any(each.status == "held" and each.rule.match for each in plan.candidates)
    return held and any(draft.rule and draft.rule.match for draft in new.values())
