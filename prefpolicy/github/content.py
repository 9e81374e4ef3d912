"""A pull request's title and body. Users' text appears only in code spans and fences."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from prefpolicy.learn.candidate import Candidate
from prefpolicy.outputs.committed import MEND, CommittedFile
from prefpolicy.outputs.formats.bullets import bullet
from prefpolicy.policy.change import describe_people
from prefpolicy.policy.dismissal import Dismissal
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import GLOBAL, MAX_TEXT, Rule
from prefpolicy.proposals.plan.examples import (
    MAX_EXAMPLES,
    examples_of,
    has_content,
    quote_examples,
    record_name,
)
from prefpolicy.proposals.plan.outgoing import Quoting, shared_candidate
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.plan.run import Withdrawal
from prefpolicy.store.item import Item, count_units
from prefpolicy.text.forge import inert, inert_in_code, without_mentions
from prefpolicy.text.safe import code_block, code_span, plural, printable, shorten
from prefpolicy.words.engine import BY_WORDS, Engine
from prefpolicy.words.nearest import nearest

SOURCE = "**Source:**"
_TITLE_WIDTH = 120
_MAX_REMOVALS = 40
_BLOCK_START = re.compile(r"^((?=[#>+-])|\d+(?=[.)]))")
_REMOVALS = {
    "evicts": "**Evicts** an old learned rule, as the policy is full",
    "replaces": "**Replaces** a rule that says otherwise",
    "retires": "**Retires**",
    "trims": "**Trims**, as the policy is over its cap",
}
_WORDED = (
    "**Wording:** a language model wrote it. Each correction that it cites was checked against "
    "the person's own message."
)
_COMMENT_URL = re.compile(
    r"https://[\w.-]+(?:/[\w.-]+){2}/(?:pull|issues|discussions)/\d+(?:/files)?#[\w-]+", re.ASCII
)


class PullText(NamedTuple):
    title: str
    body: str


def pull_content(
    proposal: Proposal,
    policy: Policy,
    outputs: Collection[CommittedFile] = (),
    *,
    quoting: Quoting,
    meaning: Engine = BY_WORDS,
) -> PullText:
    """`outputs` are the committed ones, on the base."""
    rule, change = proposal.rule, proposal.change
    after = policy.with_sources(change.sources).rules
    showing = [file for file in outputs if rule and file.key(rule) in file.wanted(after)]
    paths = [file.path_file(rule) or file.output.path for file in showing if rule]
    removals = _removals(proposal.removes)
    parts = [_prose(change.warning)]
    if rule and proposal.candidate:
        candidate = shared_candidate(proposal.candidate, quoting)
        replaced = {rule.id, *proposal.removed_ids("replaces")}
        near = nearest(rule, (each for each in policy.rules if each.id not in replaced), meaning)
        parts += [
            _preview(rule, showing, paths, has_outputs=bool(outputs)),
            _bullets(_facts(candidate, _proposer(proposal), removals, near)),
            *_quotations(candidate),
        ]
    else:
        preview = _preview(rule, showing, paths, has_outputs=bool(outputs)) if rule else ""
        parts += [_prose(change.reason), preview, _bullets([_proposer(proposal), *removals])]
    parts += ["### Your choices", _bullets(_choices(proposal, paths))]
    title = _title(proposal.added) if proposal.added else inert(change.subject)
    return PullText(title, "\n\n".join(filter(None, parts)) + "\n")


def _title(rule: Rule) -> str:
    scope = "" if rule.scope == GLOBAL else f" for {shorten(rule.scope, 30)}"
    return inert(shorten(f"Preference{scope}: {rule.sentence}", _TITLE_WIDTH))


def _facts(
    candidate: Candidate, proposer: str, removals: Sequence[str], near: Rule | None
) -> list[str]:
    """The bullets that argue for a mined rule. One that does not apply is empty."""
    rule = candidate.rule
    return [
        f"**Evidence:** {_evidence(candidate)}",
        proposer,
        _WORDED if rule.worded_by else "",
        _relayed(candidate),
        _conditions(rule),
        *(f"**Look out:** {_prose(warning)}" for warning in candidate.warnings),
        # A rule without a `match` cannot be tested against the items that the user kept.
        f"**Against it:** {_exceptions(candidate.exceptions)}"
        if rule.match or candidate.exceptions
        else "",
        *removals,
        f"**Nearest existing rule:** {_named(near)}" if near else "",
        _provenance(candidate.support),
        _links(candidate.support),
    ]


def closing_comment(dismissal: Dismissal | None, withdrawal: Withdrawal | None) -> str:
    if dismissal:
        reason = f": {code_span(inert(dismissal.reason))}" if dismissal.reason else "."
        undo = code_span(f"prefpolicy dismiss --undo {dismissal.id}")
        return f"Dismissed{reason}\n\n{undo} lets it be proposed again."
    if withdrawal:
        return (
            f"Withdrawn: {code_span(inert(withdrawal.reason))}\n\n"
            "This is not a dismissal. It can be proposed again if that changes."
        )
    return "The base branch has this change already."


def _preview(
    rule: Rule, showing: Sequence[CommittedFile], paths: Sequence[str], *, has_outputs: bool
) -> str:
    """The rule as an agent will read it. The outputs `showing` put its line in `paths`."""
    if rule.written_in:
        return f"Agents go on reading it in {_span(rule.written_in)}, which is left as it is."
    if showing:
        names, line = ", ".join(map(_span, paths)), f"- {showing[0].words(rule)}"
        return f"Once this is merged, agents read this in {names}:\n\n{_entry(line)}"
    scope = "in every project" if rule.scope == GLOBAL else f"in the project {_span(rule.scope)}"
    absent = "\n\nIt adds no line to this repository's committed outputs." if has_outputs else ""
    return f"Once this is merged, the agent reads this {scope}:\n\n{_entry(bullet(rule))}{absent}"


def _bullets(facts: Iterable[str]) -> str:
    return "\n".join(f"- {fact}" for fact in facts if fact)


def _span(text: str, limit: int = 120) -> str:
    return code_span(inert_in_code(without_mentions(shorten(text, limit))))


def _prose(text: str) -> str:
    """One paragraph in which no markup but code spans works, and nothing is hidden."""
    pieces = inert(shorten(text, 2000)).split("`")
    if len(pieces) % 2 == 0 or not all(pieces[1:-1]):
        pieces = ["'".join(pieces)]
    escapes = str.maketrans({sign: f"\\{sign}" for sign in "\\<[]*_~$"})
    pieces[::2] = [piece.translate(escapes) for piece in pieces[::2]]
    return _BLOCK_START.sub(r"\1\\", "`".join(pieces))


def _entry(entry: str) -> str:
    exact = printable(entry)
    shown = inert_in_code(exact)
    note = "Altered slightly here so that GitHub does not act on it; the file has the exact text."
    return code_block(shown) + ("" if shown == exact else f"\n\n{note}")


def _evidence(candidate: Candidate) -> str:
    rule = candidate.rule
    count = plural(candidate.count, rule.evidence_noun if rule.learned else "statement")
    days = candidate.days
    if not days:
        when = "with no dates in the evidence" if rule.match else "(undated)"
    else:
        when = f"on {days[0]}" if days[0] == days[-1] else f"from {days[0]} to {days[-1]}"
        if len(days) < len(candidate.support) + len(candidate.shared):
            when += " (some are undated)"
    unknown = "; the evidence does not say by how many people" if rule.match else ""
    return f"{count} {when}{_people(candidate.support) or unknown}."


def _proposer(proposal: Proposal) -> str:
    """Who proposes it, and whose conversations support it."""
    parts = [_span(proposal.author.name)] if proposal.author else []
    if proposal.added and (support := proposal.added.evidence) and support.people:
        parts.append(describe_people(support, _span))
    return f"**From:** {'; '.join(parts)}." if parts else ""


def _people(items: Sequence[Item]) -> str:
    people = {item.person.casefold() for item in items}
    named = people - {"", "user"}
    if not named:
        return ""
    return f", by {'' if named == people else 'at least '}{plural(len(named), 'person', 'people')}"


def _relayed(candidate: Candidate) -> str:
    count = count_units(item for item in candidate.support if item.relayed)
    if not count:
        return ""
    return (
        f"**Second-hand:** {count:,} of {candidate.count:,} relayed by an agent, "
        "not recorded by the person."
    )


def _conditions(rule: Rule) -> str:
    conditions = [
        f"{name} {_span(value if isinstance(value, str) else json.dumps(value))}"
        for name, value in rule.match.as_dict().items()
    ]
    return f"**Applies to:** {' and '.join(conditions)}." if conditions else ""


def _exceptions(count: int | None) -> str:
    if count is None:
        return "the evidence cannot tell whether this would have hit anything that the user kept."
    if not count:
        return "nothing. It would have hit no item that the user kept."
    return f"it would have hit {plural(count, 'item')} that the user kept or treated differently."


def _named(rule: Rule) -> str:
    return f"{_span(rule.sentence, MAX_TEXT)} ({_span(rule.id)})"


def _removals(removes: Sequence[tuple[Rule, str]]) -> list[str]:
    lines = [f"{_REMOVALS[how]}: {_named(rule)}" for rule, how in removes[:_MAX_REMOVALS]]
    if rest := removes[_MAX_REMOVALS:]:
        lines.append(f"**Also removes** {plural(len(rest), 'rule')}; see the changed files.")
    return lines


def _provenance(items: Sequence[Item]) -> str:
    newest = items[::-1]
    sources = {
        "project": [item.project for item in newest],
        "agent": [item.agent for item in newest],
        "run": [item.run for item in newest],
        "record": [
            name for item in newest if not _COMMENT_URL.fullmatch(name := record_name(item.origin))
        ],
    }
    parts = []
    for noun, values in sources.items():
        if distinct := list(dict.fromkeys(filter(None, values))):
            shown = ", ".join(map(_span, distinct[:MAX_EXAMPLES]))
            more = f" and {len(rest):,} more" if (rest := distinct[MAX_EXAMPLES:]) else ""
            parts.append(f"{noun}{'s' if len(distinct) > 1 else ''} {shown}{more}")
    return f"{SOURCE} {'; '.join(parts)}." if parts else ""


def _links(items: Sequence[Item]) -> str:
    """Links to the quoted review comments. An address in a code span cannot be clicked."""
    urls = filter(_COMMENT_URL.fullmatch, (record_name(i.origin) for i in examples_of(items)))
    links = ", ".join(f"[comment {number}]({url})" for number, url in enumerate(urls, 1))
    return f"**In context:** {links}." if links else ""


def _quotations(candidate: Candidate) -> list[str]:
    sections = {
        "Examples": candidate.support,
        "It would also have hit": candidate.exception_examples,
    }
    return [
        f"### {heading}\n\n{code_block(inert_in_code(without_mentions(quoted)))}"
        for heading, items in sections.items()
        if (quoted := quote_examples(list(filter(has_content, items)), candidate.rule.sentence))
    ]


def _choices(proposal: Proposal, paths: Sequence[str]) -> Iterator[str]:
    """`paths` are the committed outputs that get the rule's line."""
    yield "**Accept:** merge."
    if rule := proposal.rule:
        field = "value" if rule.is_setting else "text"
        file = _span(f"policy/rules/{rule.id}.yaml", 300)
        reword = f"**Reword:** edit `{field}` in {file} on this branch. Your edit is left alone."
        if paths:
            reword += (
                f" Change its line in {_span(paths[0])} to match, "
                f"or edit one side and run `{MEND}`."
            )
        yield reword
        yield "**Scope:** in that file, set `scope` to a project's name, or to `global`."
    yield (
        "**Refuse:** close this pull request. A maintainer's last comment is kept as the reason, "
        "and it is not proposed again."
    )
    undo = "press Revert here, or `git revert` the commit."
    if added := proposal.added:
        forget = _span(f"prefpolicy forget {added.id}", 300)
        returns = " Reverting also brings back what this removes." if proposal.removes else ""
        undo = f"press Revert here, `git revert` the commit, or run {forget}.{returns}"
    yield f"**Undo later:** {undo}"
