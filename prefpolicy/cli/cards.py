"""One entry as a few labelled lines, for `show ID` and `review`."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from textwrap import indent, wrap
from typing import Any

from prefpolicy.cli.terminal import echo
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.outsiders import outsider_words
from prefpolicy.policy.change import describe_people, describe_support
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.plan.examples import quote_examples
from prefpolicy.store.item import Item
from prefpolicy.store.store import Store
from prefpolicy.text.safe import shorten

Fact = tuple[str, str]


def print_card(heading: str, sentence: str, facts: Sequence[Fact]) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    lines = wrap(sentence, width - 2, break_long_words=False, break_on_hyphens=False)
    echo("\n  ".join([heading, *lines]) + "\n")
    for label, text in facts:
        if text:
            echo(f"  {label:10}{indent(text, ' ' * 12).lstrip()}")


def limits_of(rule: Rule) -> list[str]:
    """The project and the topics that `rule` is limited to, if any."""
    project = [] if rule.scope == "global" else [f"project {rule.scope}"]
    return [*project, f"for {', '.join(rule.topics)}"] if rule.topics else project


def enforcement(rule: Rule) -> str:
    return f"enforced{manner(rule)}"


def manner(rule: Rule) -> str:
    """How the rule is enforced, in words that follow that verb. Denying needs none."""
    return {"ask": " by asking", "remind": " by a reminder"}.get(str(rule.enforced), "")


def facts_of(rule: Rule, items: Sequence[Item]) -> list[Fact]:
    items, exceptions = _split_exceptions(rule, items)
    outsiders = ", ".join(f"«{shorten(each, 100)}»" for each in outsider_words(rule, items))
    conditions = rule.match.as_dict().items()
    match = ", ".join(
        f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in conditions
    )
    how = f" ({enforcement(rule)})" if rule.enforced else ""
    action = f"{rule.action}{how}" if rule.action else ""
    steps = rule.steps.in_words() + how if rule.steps else ""
    facts = [
        ("Dated", f"{rule.date}, {'learned: ' if rule.learned else ''}{rule.basis}"),
        ("Scope", rule.scope + (f", for {', '.join(rule.topics)}" if rule.topics else "")),
        ("Wording", "by a language model" if rule.worded_by else ""),
        ("Caution", outsiders and f"an outsider wrote {outsiders}, which the agent will read"),
        ("Action", action),
        ("Match", match),
        ("Steps", steps),
        ("Merges", ", ".join(rule.merged_from)),
        ("Written", f"by hand, in {rule.written_in}" if rule.written_in else ""),
    ]
    if rule.evidence:
        absent = rule.evidence.ids and not items and rule.evidence_noun == "correction"
        note = " (the rows are not in this machine's store)" if absent else ""
        facts.append(("Evidence", describe_support(rule.evidence, rule.evidence_noun) + note))
        facts.append(("Support", describe_people(rule.evidence)))
    sources = {
        "Projects": [item.project for item in items],
        "Agents": [f"{i.agent or 'an agent'} (relayed)" if i.relayed else i.agent for i in items],
        "Runs": [item.run for item in items],
        "Records": [item.origin for item in items],
    }
    facts += [(label, _first_few(values)) for label, values in sources.items()]
    for label, quoted in (("Examples", items), ("Against", exceptions)):
        facts.append((label, quote_examples(quoted, rule.sentence).replace("\n\n", "\n")))
    return facts


def evidence_json(rule: Rule | None, items: Sequence[Item]) -> dict[str, Any]:
    sides = _split_exceptions(rule, items) if rule else ((), ())
    return {
        name: list(map(item_json, side))
        for name, side in zip(("items", "exception_items"), sides, strict=True)
    }


def _split_exceptions(rule: Rule, items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Divide `items` into the rule's corrections and its exceptions."""
    cited = rule.cited
    return [i for i in items if i.id in cited], [i for i in items if i.id not in cited]


def _first_few(values: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, map(str.strip, values))))
    few, rest = distinct[:5], distinct[5:]
    return ", ".join(few) + (f" and {len(rest)} more" if rest else "")


def item_json(item: Item) -> dict[str, Any]:
    names = (
        "id",
        "row",
        "outcome",
        "ts",
        "sender",
        "subject",
        "tool",
        "channel",
        "addressing",
        "text",
        "excerpt",
        "context",
    )
    provenance = ("project", "agent", "run", "origin", "relayed")
    return {name: getattr(item, name) for name in (*names, *provenance)}


def stored_items(workspace: Workspace, rules: Iterable[Rule]) -> dict[str, list[Item]]:
    """The corrections and the exceptions that each rule cites, by its id."""
    cited = {r.id: {*r.cited, *(r.evidence.exception_ids if r.evidence else ())} for r in rules}
    items: list[Item] = []
    if wanted := set[str]().union(*cited.values()):
        with Store.scratch(workspace.store_path) as store:
            items = store.items(wanted)
    return {name: [item for item in items if item.id in ids] for name, ids in cited.items()}
