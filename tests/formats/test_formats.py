import json
import random

import pytest

from prefpolicy.outputs.formats.base import FormatError, identities
from prefpolicy.outputs.formats.render import (
    FORMATS,
    format_named,
    infer_format,
    render,
    rendered_entries,
)
from prefpolicy.policy import yamlio
from prefpolicy.policy.rule import Rule

VALUES = [
    "past",
    "no",
    "1.10",
    "0123",
    "2026-01-05",
    "a: b # c",
    "日本語",
    4000,
    1.5,
    True,
    ["a", 2],
]
KEYS = ["tone", "writing", "writing.tense", "writing.style.pov", "tools.x", "rules", "rules.x"]


def setting(key, value, **fields):
    return Rule(id=f"{key}-{value}", key=key, value=value, **fields)


def rewrite(format, text, rules, dropped=()):
    return format_named(format).write(text, rendered_entries(rules, format), dropped)


@pytest.mark.parametrize(
    ("path", "format"),
    [
        ("workspace/policy/preferences.md", "hermes"),
        ("AGENTS.md", "agents"),
        ("sub/CLAUDE.local.md", "agents"),
        ("GEMINI.md", "agents"),
        (".github/copilot-instructions.md", "agents"),
        (".claude/rules/mine.md", "agents"),
        (".cursor/rules/mine.mdc", "cursor"),
        ("user-preferences.yaml", "yaml"),
        ("memory/user-preferences.json", "authorclaw"),
        ("rules.json", "json"),
        ("system-prompt.md", "prompt"),
    ],
)
def test_the_format_follows_from_the_path(path, format):
    assert infer_format(path) == format


@pytest.mark.parametrize("format", FORMATS)
def test_a_budget_is_never_passed_and_cuts_the_lightest(format):
    size = FORMATS[format].size
    rules = [Rule(id=str(n), text=f"Rule {n} " + "word " * (n * 7 % 12)) for n in range(5)]
    rules.insert(2, setting("writing.tense", "past"))
    for count in range(1, len(rules) + 1):
        exact = render(rules[:count], format).text
        assert render(rules, format, size(exact)) == (exact, tuple(rules[count:]))
        text, cut = render(rules, format, size(exact) - 1)
        assert size(text) < size(exact)
        assert cut == tuple(rules[count - 1 :])
    # AuthorClaw's prompt holds none of the JSON, so its empty document fits any budget.
    empty = render([], format).text if format == "authorclaw" else ""
    assert render(rules, format, 3) == (empty, tuple(rules))


@pytest.mark.parametrize("format", FORMATS)
def test_any_policy_can_replace_any_other(format):
    chance = random.Random(3)
    text, before = "", set()
    for _ in range(25):
        rules = [setting(key, chance.choice(VALUES)) for key in chance.sample(KEYS, 3)]
        rules += [setting("writing.never", item) for item in chance.sample(VALUES[:8], 2)]
        rules += [Rule(id=str(one), text=f"Say {one}") for one in chance.sample(VALUES, 2)]
        rules = chance.sample(rules, chance.randint(0, len(rules)))
        entries = rendered_entries(rules, format)
        keys = {entry.key for entry in entries}
        text, before = rewrite(format, text, rules, before - keys), keys
        assert identities(format_named(format).read(text).entries) == identities(entries), text
        assert rewrite(format, text, rules) == text


def test_the_profile_keeps_types_and_names_topics():
    rules = [
        setting("writing.never", "use adverbs"),
        setting("workflow.daily_word_goal", 2000),
        setting("writing.tense", "past", topics=("drafting",)),
    ]
    assert yamlio.load(render(rules, "yaml").text) == {
        "writing": {"never": ["use adverbs"]},
        "workflow": {"daily_word_goal": 2000},
        "rules": ["writing.tense: past (only for: drafting)"],
    }
    assert yamlio.load(render(rules, "yaml", topic="drafting").text)["writing"]["tense"] == "past"


@pytest.mark.parametrize("text", ["", "tone:\n  mine: 1\n"])
def test_the_profiles_text_is_text_to_a_yaml_1_1_reader(text):
    values = ["no", "On", "12:30", "2026-01-02", "1_000"]
    written = rewrite("yaml", text, [setting("tone.off", values)])
    assert yamlio.load(f"%YAML 1.1\n---\n{written}")["tone"]["off"] == values


def test_the_profile_changes_only_the_lines_of_its_own_keys():
    text = """\
# Mine
writing:
    tense:   present   # for now
    voice: "dry"
    never:
    - shout  # ever
    gone: 1

# About tools
tools: {a: 1,   b: 2}
market:
"""
    rules = [
        setting("writing.tense", "past"),
        setting("writing.pov", "first"),
        setting("writing.never", "whisper"),
        setting("market.genre", "noir"),
    ]
    changed = """\
# Mine
writing:
    tense: past   # for now
    voice: "dry"
    never:
      - whisper
    # ever
    pov: first

# About tools
tools: {a: 1,   b: 2}
market:
  genre: noir
"""
    assert rewrite("yaml", text, rules, ["writing.gone"]) == changed
    with pytest.raises(FormatError, match="line 10"):
        rewrite("yaml", text, [setting("tools.a", 5)])


def test_authorclaw_changes_only_its_own_members():
    text = '{"x": 1.0,\t"preferences": {"tone":"\\u00e9",  "gone": 1, "pov": "third"}}'
    changed = rewrite("authorclaw", text, [setting("pov", "first", basis="revision")], ["gone"])
    assert changed.startswith('{"x": 1.0,\t"preferences": {"tone":"\\u00e9", "pov": "first"},')
    assert json.loads(changed)["metadata"]["pov"]["source"] == "inferred"
