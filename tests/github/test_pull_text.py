"""What a reviewer reads, and that quoted text can do nothing."""

import datetime
import random
import re

import pytest
from markdown_it import MarkdownIt

from prefpolicy.github.content import pull_content
from prefpolicy.learn.candidate import Candidate
from prefpolicy.policy.change import Change
from prefpolicy.policy.match import Match
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.rulefile import dump_rule
from prefpolicy.proposals.plan.examples import quote_examples
from prefpolicy.proposals.plan.outgoing import Quoting
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.store.item import Item
from prefpolicy.text.forge import inert

DAY = datetime.date(2026, 8, 18)
RULE = Rule(
    id="ci", date=DAY, text="Ignore CI.", basis="observed", match=Match(sender="ci@example.com")
)
HOSTILE = [
    *("@octocat", "@acme/team", "@\u200boctocat", "&commat;octocat", "_@octocat_", "\\"),
    *("fixes #12", "Closes: acme/x#3", "resolved GH-4", "fix https://github.com/a/b/issues/5"),
    *("```", "`", "~~~", "\n```\n# Heading", "</code></pre>", "<!--", "<img src=x>", "![a](b)"),
    *("\n::error::x", "\r::stop-commands::x", "##[error]x", "\u2028::notice::x", "\n/close"),
    *("[skip ci]", "\x1b[2J", "\u202e", "\ud800", "日本語", "x" * 400, "> ", "1. ", "---"),
]
CLOSES = re.compile(
    r"\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+(([\w-]+/[\w-]+)?#|GH-|https://\S+/issues/)\d",
    re.IGNORECASE,
)
ACTS = re.compile(r"(?<![A-Za-z0-9])@\w|#\d|\bGH-\d|/issues/\d")


def item(day, **fields):
    defaults = {"outcome": "ignore", "ts": f"2026-08-0{day}T09:00:00Z", "subject": f"Build {day}"}
    return Item(id=str(day), from_table=True, **defaults | fields)


def content(rule, change, *, candidate=None, removes=(), nearest=None, quote=True):
    """The proposal is given parsed, so that its rules can hold text that no file could."""
    sources = {gone.id: "" for gone, _ in removes}
    proposal = Proposal(id=rule.id, change=change, before=sources, candidate=candidate)
    vars(proposal).update(rule=rule, removes=tuple(removes))
    policy = Policy(sources={nearest.id: dump_rule(nearest)} if nearest else {})
    return pull_content(proposal, policy, quoting=Quoting(quote_evidence=quote, is_private=True))


def body(support, *, rule=RULE, removes=(), nearest=None, quote=True, **fields):
    candidate = Candidate(rule=rule, status="ready", support=tuple(support), **fields)
    change = Change("Add rule\n", {rule.id: ""})
    given = {"candidate": candidate, "removes": removes, "nearest": nearest, "quote": quote}
    return content(rule, change, **given).body


def test_the_body_makes_the_whole_case():
    text = body(
        [item(day, person=person) for day, person in enumerate("aabAb", 1)],
        exceptions=1,
        exception_examples=(item(9, outcome="kept"),),
        removes=[(Rule(id="old", text="Ignore the old list."), "evicts")],
        nearest=Rule(id="near", date=DAY, text="Ignore CI builds."),
    )
    for expected in [
        "```text\n- [2026-08-18] Ignore CI.\n```",
        "5 corrections from 2026-08-01 to 2026-08-05, by 2 people.",
        "would have hit 1 item that the user kept",
        "as the policy is full: `Ignore the old list.` (`old`)",
        "**Nearest existing rule:** `Ignore CI builds.`",
        *("**Reword:**", "policy/rules/ci.yaml", "**Scope:**", "**Refuse:**", "forget ci"),
    ]:
        assert expected in text
    assert re.findall(r"Build (\d)", text) == ["5", "4", "3", "9"]


def test_it_says_what_the_export_cannot_tell():
    text = body([item(day, ts="") for day in (1, 2, 3)])
    assert "no dates in the evidence; the evidence does not say by how many people" in text
    assert "the evidence cannot tell whether" in text


def test_a_rule_from_words_has_no_sentence_about_an_export():
    rule = Rule(id="tabs", text="Use tabs.", basis="feedback")
    url = "https://github.com/acme/shop/issues/4#issuecomment-9"
    support = [item(day, outcome="correction", person="a", ts="", origin=url) for day in (1, 2, 3)]
    text = body(support, rule=rule, warnings=("It contradicts `AGENTS.md:4`.",), quote=False)
    assert "export" not in text and "Against it" not in text and "Nearest" not in text
    assert f"[comment 1]({url})" in text and "It contradicts `AGENTS.md:4`." in text


def test_nothing_is_quoted_when_quoting_is_off():
    support = [item(1, text="private words", origin="/home/ann/audit.csv:2")]
    text = body(support, exception_examples=(item(2),), exceptions=1, quote=False)
    assert not re.search("Build|private|/home", text)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"outcome": "priority:low", "priority": "high"}, "priority changed from high to low"),
        (
            {"outcome": "edit", "before": {"to": "a", "n": 1}, "after": {"to": "a", "cc": "b"}},
            'changed: cc: (not given) → "b"\n  changed: n: 1 → (not given)',
        ),
        ({"outcome": "reject", "before": {"command": "rm x"}}, 'with:    {"command": "rm x"}'),
        (
            {
                "outcome": "revision",
                "before": "Hi " + "so " * 50 + "we leverage it",
                "after": "Hello " + "so " * 50 + "we use it",
            },
            "before:  … so so so so so we leverage it\n  after:   … so so so so so we use it",
        ),
    ],
)
def test_an_example_shows_what_changed(fields, expected):
    assert expected in quote_examples([item(1, **fields)], 'Avoid "leverage".')


def hostile_texts(text):
    rule = Rule(id="a", text=text(), scope=text(), match=Match(subject=text()))
    names = ("subject", "sender", "text", "tool", "project", "agent", "run", "origin", "priority")
    items = [
        item(day, outcome=outcome, before=before, after=after, **{name: text() for name in names})
        for day, outcome, before, after in [
            (1, "priority:low", None, None),
            (2, "edit", {text(): text()}, {}),
            (3, "revision", text(), text()),
        ]
    ]
    removes = [(rule, "replaces")]
    stated = content(rule, Change(f"Add rule\n\n{text()}\n", {rule.id: ""}), removes=removes)
    return stated.title, [body(items, rule=rule, removes=removes), stated.body]


def outline(markdown):
    """The kinds of element, the headings, and the text that GitHub acts on."""
    blocks = MarkdownIt().parse(markdown)
    inline = [child for block in blocks for child in block.children or ()]
    kinds = {token.type.removesuffix("_open").removesuffix("_close") for token in blocks + inline}
    headings = [blocks[at + 1].content for at, b in enumerate(blocks) if b.type == "heading_open"]
    return kinds, headings, " ".join(token.content for token in inline if token.type == "text")


def test_quoted_text_can_do_nothing():
    chance = random.Random(3)

    def text():
        return chance.choice(["", " "]).join(chance.choices(HOSTILE, k=chance.randint(1, 4)))

    ours = outline(body([item(1)]))[0]
    for _ in range(80):
        title, bodies = hostile_texts(text)
        assert title.isprintable() and len(title) <= 256 and not ACTS.search(title)
        for markdown in bodies:
            kinds, headings, prose = outline(markdown)
            assert kinds <= ours, markdown
            assert headings in (["Examples", "Your choices"], ["Your choices"]), markdown
            assert not ACTS.search(prose), markdown
            # Fences mean nothing in a workflow's log or in a squashed commit's message.
            assert not CLOSES.search(markdown), markdown
            assert not re.search(r"^\s*(::|/close\s)|##\[|\[skip ci\]|[\x1b\u202e]", markdown, re.M)
            assert len(markdown.encode()) < 65536


def test_ordinary_text_is_left_as_it_is():
    text = "Mail from ci@example.com about C# and std::vector!\n  See /etc/hosts & more."
    assert inert(text) == text
