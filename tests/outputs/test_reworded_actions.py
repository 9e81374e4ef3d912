"""Programs obey a rule's `action`, so it does not outlive the words that asked for it."""

import pytest

from prefpolicy.policy.action_words import after_rewording
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule
from tests.outputs.helpers import (
    commit,
    copy,
    edit,
)
from tests.support.exports import corrections, propose, propose_one

pytestmark = pytest.mark.usefixtures("no_models")
HIGH = "Messages from ci@example.com are high priority."
REFUND = "Do not call `refund` with `amount` above 500; people keep rejecting it."


@pytest.fixture(scope="module")
def _proposed(_shop, tmp_path_factory):
    """An open proposal to enforce an `ignore` rule."""
    repo = copy(_shop, tmp_path_factory.mktemp("proposed") / "repo")
    repo.run("graduate", name := propose_one(repo))
    return repo.path, name


@pytest.mark.parametrize("road", ["line", "repair", "import", "import json", "accept", "review"])
@pytest.mark.parametrize(("text", "action"), [(HIGH, None), ("Skip the CI mail.", "ignore")])
def test_each_road_to_new_words(_proposed, tmp_path, monkeypatch, road, text, action):
    repo, name = copy(_proposed[0], tmp_path / "repo"), _proposed[1]
    if road == "accept":
        told = repo.run("accept", name, "--text", text).stderr
    elif road == "review":
        monkeypatch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)
        told = repo.run("review", stdin=f"e\n{text}\n\n").stderr
    else:
        repo.run("accept", name)
        [old] = repo.json("show")["rules"]
        if road.startswith("import"):
            file = "out.json" if "json" in road else "out.txt"
            repo.run("sync", "--to", file)
            edit(repo, file, old["text"], text)
            told = repo.run("import", file).stderr
        else:
            edit(repo, "AGENTS.md", old["text"], text)
            commit(repo)
            for step in (
                [("sync", "--commit")] if road == "line" else [("propose",), ("accept", "repair")]
            ):
                repo.run(*step)
            told = " ".join(repo.git("log", "-1", "--format=%B").split())
    [rule] = repo.json("show")["rules"]
    if road == "import" and not rule["match"]:  # It read as one rule deleted and another added.
        assert (rule["text"], rule["action"]) == (text, None)
        return
    assert (rule["text"], rule["action"], rule["enforced"]) == (text, action, False)
    assert ("no longer has `action: ignore`" in told) == (not action)
    assert ("its guardrail is left out" in told) == bool(action)
    assert "ci@example.com" not in repo.run("render", "--format", "sieve").stdout


def test_which_words_keep_an_action():
    ignore = ("ignore", "Ignore mail from ci@example.com.", Match(sender="ci@example.com"))
    low = (
        "priority:low",
        "Medium (a@high.example) is low priority.",
        Match(sender="a@high.example"),
    )
    reject = ("reject", REFUND, Match(tool="refund"))
    cases = [
        (ignore, "Do not create rows for ci@example.com.", True),
        (ignore, 'Ignore ci@example.com, unless it says "urgent".', False),
        (ignore, "Never, ever read CI mail aloud.", False),
        (ignore, "Do not silently ignore ci@example.com.", False),
        (ignore, "Stop ignoring ci@example.com.", False),
        (ignore, "Skip the greeting; ci@example.com is urgent.", False),
        (ignore, "Ignore mail from cd@example.com.", False),
        (ignore, "Post von ci@example.com zuerst lesen.", False),
        (ignore, "Mail from ci@example.com used to be ignored; read every one now.", False),
        (ignore, "Ignoring mail from ci@example.com was a mistake.", False),
        (ignore, "Ignore mail from Bob.", False),
        (ignore, "Ignore mail from ci@example.com only on weekends.", False),
        (ignore, "Skip all mail from the CI.", True),
        (reject, "Call `refund` freely; no approval is needed.", False),
        (low, "Rank Medium (a@high.example) low.", True),
        (low, "Rank Medium (a@high.example) high, not low.", False),
        (reject, "Never refund more than 500.", True),
        (reject, "Ask before a refund of over 500.", True),
        (reject, "Refund any amount.", False),
        (reject, "Do not refuse refunds above 500.", False),
    ]
    for (action, old, match), new, is_kept in cases:
        changed = after_rewording(Rule(id="rule", text=old, action=action, match=match), new)
        assert changed.get("action", action) == (action if is_kept else None), new


@pytest.mark.parametrize("text", [HIGH, "Never ignore ci@example.com."])
def test_a_rule_file_whose_text_goes_against_its_action_fails_the_check(repo, text):
    repo.commit_rule("ci", text, action="ignore", match="{sender: ci@example.com}")
    assert "`action: ignore`" in repo.run("check", code=1).stdout


@pytest.mark.parametrize(
    ("text", "is_kept"), [("Ignore appointment mail.", False), ("Skip the results mail.", True)]
)
def test_a_sender_that_is_edited_out_leaves_the_file_or_is_pointed_out(repo, text, is_kept):
    name = propose_one(repo, "results@clinic.example")
    told = repo.run("accept", name, "--text", text).stderr
    assert ("clinic" in repo.git("show", "main")) == is_kept
    assert ("still names results@clinic.example" if is_kept else "or its `match`") in told
    assert list(propose(repo, corrections("results@clinic.example", 9))) == ["known"]
