"""Programs obey a rule's `action`, so it does not outlive the words that asked for it."""

import pytest

from tests.outputs.test_committed import commit, edit
from tests.support.exports import corrections, propose, propose_one

pytestmark = pytest.mark.usefixtures("no_models")
HIGH = "Messages from ci@example.com are high priority."
REFUND = "Do not call `refund` with `amount` above 500; people keep rejecting it."


@pytest.mark.parametrize("road", ["line", "repair", "import", "import json", "accept", "review"])
@pytest.mark.parametrize(("text", "action"), [(HIGH, None), ("Skip the CI mail.", "ignore")])
def test_each_road_to_new_words(repo, monkeypatch, road, text, action):
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    name = propose_one(repo)
    repo.run("graduate", name)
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


def test_which_words_keep_an_action(repo):
    ignore = ("ignore", "Ignore mail from ci@example.com.", "{sender: ci@example.com}")
    low = ("priority:low", "Medium (a@high.example) is low priority.", "{sender: a@high.example}")
    reject = ("reject", REFUND, "{tool: refund}")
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
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    empty, starts = repo.git("rev-parse", "HEAD"), {}
    for action, old, match in (ignore, low, reject):
        repo.git("reset", "-q", "--hard", empty)
        repo.commit_rule("rule", old, action=action, match=match)
        repo.run("sync", "--commit")
        starts[action] = repo.git("rev-parse", "HEAD")
    for (action, old, _), new, is_kept in cases:
        repo.git("reset", "-q", "--hard", starts[action])
        edit(repo, "AGENTS.md", old, new)
        repo.run("sync", "--commit")
        [rule] = repo.json("show")["rules"]
        assert (rule["text"], rule["action"]) == (new, action if is_kept else None)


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
