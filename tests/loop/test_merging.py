import pytest

from tests.support.exports import fill, propose_one
from tests.support.llm import answer, study
from tests.support.repo import Repo
from tests.support.words import candidates, chat, export, said

ADD, COVER = "Add tests for every fix.", "Cover each change with tests."
REUSE, CHECK = "Reuse existing code and avoid duplication.", "Reuse existing code, not duplicates."
OWN = "Look around before you write anything new."


def correct(repo, *texts, start=1, month="2026-03"):
    """The candidates after these corrections, each on a day of its own."""
    rows = [
        row | {"id": number, "ts": f"{month}-{number:02}T09:00:00Z"}
        for number, row in enumerate(said(*texts), start)
    ]
    return candidates(repo.run, "propose", export(repo.path.parent, rows))


def learn(repo, text, start=1, count=3):
    found = correct(repo, *[text] * count, start=start)
    [name] = [each["id"] for each in found if each["status"] == "proposed"]
    return name


def two_active(repo, **fields):
    repo.commit_rule("reuse", REUSE, **fields)
    repo.commit_rule("check", CHECK, "2026-01-06")


def only_rule(repo):
    [rule] = repo.json("show")["rules"]
    return rule


def tree(repo):
    return repo.git("rev-parse", "HEAD^{tree}")


@pytest.mark.parametrize("engine", ["no_models", "models"])
def test_review_and_accept_name_the_near_rule(repo, request, engine):
    request.getfixturevalue(engine)
    repo.commit_rule("add", ADD)
    repo.commit_rule("english", "Answer in English.")
    repo.run("add", COVER, "--propose")
    [proposal] = repo.json("review")["proposals"]
    assert proposal["near"] == [{"id": "add", "text": ADD, "status": "active"}]
    assert f"Near      {ADD} (add, active)" in repo.run("review", "--list").stdout
    assert f'near the active rule add: "{ADD}"' in repo.run("accept", "cover").stderr


def test_two_proposals_are_shown_beside_each_other(repo):
    repo.run("add", ADD, "--propose")
    repo.run("add", COVER, "--propose")
    near = [each["near"] for each in repo.json("review")["proposals"]]
    assert {(one["text"], one["status"]) for [one] in near} == {
        (ADD, "proposed"),
        (COVER, "proposed"),
    }


def test_rules_about_other_senders_or_limits_are_no_twins(repo):
    repo.run("accept", propose_one(repo))
    propose_one(repo, "bot@host.example")
    repo.commit_rule("limit", "Refunds over $100 need manager approval.")
    repo.run("add", "Refunds over $900 need director approval.", "--propose")
    assert [each["near"] for each in repo.json("review")["proposals"]] == [[], []]


@pytest.mark.parametrize(("keys", "text"), [("1", COVER), ("2", ADD), (OWN, OWN)])
def test_a_proposal_is_combined_with_its_near_rule(repo, terminal, keys, text):
    repo.run("accept", first := learn(repo, ADD))
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    learn(repo, COVER, start=4)
    before = tree(repo)
    repo.run("review", stdin=f"c\n{keys}\n")
    rule = only_rule(repo)
    assert (rule["text"], rule["merged_from"]) == (text, [first])
    assert (rule["evidence"]["corrections"], len(rule["evidence"]["ids"])) == (6, 6)
    assert ("cover" in repo.git("show", "HEAD").lower()) == (text == COVER)
    repo.run("check")

    found = correct(repo, *[ADD, COVER] * 3, start=10, month="2027-01")
    assert [(e["id"], e["status"], e["count"]) for e in found] == [(rule["id"], "known", 12)]
    assert repo.proposals() == []
    repo.git("revert", "--no-edit", "HEAD")
    assert tree(repo) == before


def test_combining_needs_no_eviction_and_closes_the_proposal_in_a_clone(repo, terminal, tmp_path):
    fill(repo, 19)
    repo.commit_rule("add", ADD)
    learn(repo, COVER)
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.run("review", stdin="c\n2\n")
    assert len(clone.active()) == 20
    assert "old-00" in clone.active()
    assert clone.json("review")["proposals"] == []
    [merged] = [each for each in clone.json("show")["rules"] if each["merged_from"]]
    assert merged["basis"] == "explicit"


def test_two_active_rules_are_merged_and_a_later_revert_brings_both_back(repo, terminal):
    names = []
    for start, text in ((1, REUSE), (15, CHECK)):
        evidence = f"{{corrections: 40, ids: {[f'{n * start:016x}z{start}' for n in range(40)]}}}"
        repo.commit_rule(name := f"rule-{start}", text, basis="observed", evidence=evidence)
        names.append(name)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    [pair] = repo.json("review")["twins"]
    assert {each["id"] for each in pair} == set(names)
    assert "seem to make one point" in repo.run("review", "--list").stdout

    repo.run("review", stdin=f"c\n{OWN}\n")
    merge, rule = repo.git("rev-parse", "HEAD"), only_rule(repo)
    assert rule["evidence"]["corrections"] == 80
    assert "rename" not in repo.git("show", "--summary", "-M30%", "--format=")
    history = repo.json("history", rule["id"])["history"]
    assert {each["id"] for each in history} == {rule["id"], *names}
    assert repo.json("history", "rule-15")["history"][0]["reason"].startswith("Merged with")
    assert "Merges    rule-1, rule-15" in repo.run("show", rule["id"]).stdout

    repo.run("add", "Answer in English.")
    repo.git("revert", "--no-edit", merge)
    assert set(names) < set(repo.active())
    written = (repo.path / "AGENTS.md").read_text()
    assert (REUSE in written, CHECK in written, OWN in written) == (True, True, False)
    repo.run("check")
    assert repo.json("review")["twins"] == []


def test_corrections_in_either_old_wording_count_for_the_merged_rule(repo, terminal):
    repo.commit_rule("add", ADD)
    repo.commit_rule("every", "Add regression tests for every bug fix.")
    repo.run("review", stdin=f"c\n{OWN}\n")
    name = only_rule(repo)["id"]
    found = correct(repo, *[ADD] * 3, month="2027-01")
    assert [(each["id"], each["status"]) for each in found] == [(name, "known")]
    assert repo.proposals() == []


def test_a_models_lesson_follows_its_rule_into_the_merged_one(repo, terminal):
    asks = ["did you add a test?", "hm, where is the test for this", "this needs a test too"]
    rows = [row | {"run": f"r{n}"} for n, row in enumerate(chat(*asks))]
    study(repo, export(repo.path.parent, rows), reply=lambda r: answer(r, {"test": ADD}))
    repo.run("accept", *repo.json("propose")["opened"] or repo.proposals())
    repo.commit_rule("every", "Add regression tests for every bug fix.")
    repo.run("review", stdin=f"c\n{OWN}\n")
    found = candidates(repo.run, "propose")
    known = [(each["id"], each["count"]) for each in found if each["status"] != "watching"]
    assert known == [(only_rule(repo)["id"], 3)]


def test_keeping_both_is_remembered_and_going_back_changes_nothing(repo, terminal):
    two_active(repo)
    before = tree(repo)
    repo.run("review", stdin="c\n3\n\n\n")
    assert tree(repo) == before
    repo.run("review", stdin="k\n")
    assert sorted(repo.active()) == ["check", "reuse"]
    assert repo.json("review")["twins"] == []


@pytest.mark.parametrize(
    "fields",
    [
        {"scope": "web"},
        {"paths": "['docs/**']"},
        {"topics": "[prose]"},
        {"action": "reject", "match": "{tool: Bash}"},
        {"steps": "{after: {edit: '*.py'}, must: {run: pytest}, before: {run: git commit}}"},
    ],
)
def test_nothing_is_merged_that_would_be_lost_or_widened(repo, terminal, fields):
    two_active(repo, **fields)
    assert repo.json("review")["twins"] == []
    repo.run("forget", "check")
    repo.run("add", "Reuse helpers from existing modules.", "--propose")
    before = tree(repo)
    done = repo.run("review", stdin="c\ns\n")
    assert "cannot be merged: they differ in" in done.stdout
    assert "[c]ombine" not in done.stdout
    assert tree(repo) == before


def test_a_projects_proposal_joins_a_global_rule_only_if_the_person_agrees(repo, terminal):
    repo.commit_rule("add", ADD)
    repo.run("add", COVER, "--project", "web", "--propose")
    repo.run("review", stdin="c\nn\ns\n")
    assert repo.active() == ["add"]
    repo.run("review", stdin="c\ny\n1\n")
    assert (only_rule(repo)["text"], only_rule(repo)["scope"]) == (COVER, "global")


def test_a_wording_with_a_secret_is_refused(repo, terminal):
    two_active(repo)
    before = tree(repo)
    done = repo.run("review", stdin=f"c\nLog in with ghp_{'a1B2c3' * 6}\nq\n")
    assert "[secret]" in done.stderr
    assert tree(repo) == before


def test_a_wording_that_would_lose_the_steps_of_both_is_refused(repo, terminal):
    steps = "{after: {edit: '*.py'}, must: {run: pytest}, before: {run: git commit}}"
    repo.commit_rule("one", "Run pytest before you commit.", steps=steps)
    repo.commit_rule("two", "Run pytest before you commit any change.", steps=steps)
    assert "would lose its steps" in repo.run("review", stdin=f"c\n{OWN}\nc\n1\n").stderr
    assert only_rule(repo)["steps"]["must"] == {"run": ["pytest"]}
