"""The title and the body of a proposal's pull request."""

from rapidfuzz import fuzz, utils

from prefpolicy.github.request import Content
from prefpolicy.github.text import change_body, pull_body, pull_title
from prefpolicy.outputs.formats.hermes import bullet
from prefpolicy.plan.proposal import PlannedProposal
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.text.forge import inert


def pull_content(draft: PlannedProposal, policy: Policy, *, quote_evidence: bool) -> Content:
    rule = draft.rule
    is_new = rule is not None and rule.id not in policy.sources
    title = pull_title(rule) if rule and is_new else inert(draft.change.subject)
    entry = bullet(rule) if rule else ""
    if rule and draft.candidate:
        others = [each for each in policy.rules if each.id not in draft.change.sources]
        body = pull_body(
            draft.candidate,
            entry=entry,
            removes=draft.removes,
            nearest=_nearest(rule, others),
            quote_evidence=quote_evidence,
        )
        return Content(title, body)
    return Content(title, change_body(draft.change.reason, entry=entry, removes=draft.removes))


def _nearest(rule: Rule, others: list[Rule]) -> Rule | None:
    def likeness(other: Rule) -> float:
        return fuzz.token_set_ratio(rule.sentence, other.sentence, processor=utils.default_process)

    return max(others, key=likeness, default=None)
