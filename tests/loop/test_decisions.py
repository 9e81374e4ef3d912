import pytest

from tests.support.exports import corrections, propose, propose_one
from tests.support.repo import Repo

CI = "ci@example.com"


def test_accept_is_one_commit_and_keeps_unrelated_work(repo):
    name = propose_one(repo)
    repo.commit_rule("later", "Answer in English.")
    repo.write("staged.txt", "work")
    repo.git("add", "staged.txt")
    start = repo.git("rev-parse", "HEAD")
    repo.run(
        "accept", name[:8], "--text", "Skip the CI mail: it's noise # really", "--scope", "web"
    )

    assert repo.git("diff", "--name-only", start, "HEAD") == f"policy/rules/{name}.yaml"
    assert repo.git("rev-parse", "HEAD^") == start
    assert repo.git("status", "--porcelain") == "A  staged.txt"
    [rule] = repo.json("show", name)["rules"]
    assert (rule["text"], rule["scope"]) == ("Skip the CI mail: it's noise # really", "web")
    assert (rule["commit"], len(rule["items"])) == (repo.git("rev-parse", "HEAD"), 3)
    assert repo.proposals() == []
    assert list(propose(repo, corrections(CI))) == ["known"]


def test_accept_delivers_from_another_branch_without_touching_it(repo):
    name = propose_one(repo)
    repo.git("checkout", "-q", "-b", "feature")
    repo.run("accept", name)
    assert not list(repo.path.glob("policy/rules/*"))
    assert CI in (repo.path / "policy/preferences.md").read_text("utf-8")


def test_accept_never_overwrites_a_file_of_the_same_name(repo):
    name = propose_one(repo)
    mine = repo.write(f"policy/rules/{name}.yaml", "my draft")
    repo.run("accept", name, code=1)
    assert (mine.read_text(), repo.active(), repo.proposals()) == ("my draft", [], [name])


@pytest.mark.parametrize(
    ("text", "code"), [("", 2), ("x" * 301, 2), ("a\u200bb", 2), ("answer in English", 1)]
)
def test_accept_checks_the_new_text(repo, text, code):
    repo.commit_rule("english", "Answer in English.")
    name = propose_one(repo)
    repo.run("accept", name, "--text", text, code=code)
    assert (repo.active(), repo.proposals()) == (["english"], [name])


def test_accept_leaves_a_branch_with_other_files_to_git(repo):
    name = propose_one(repo)
    repo.git("checkout", "-q", f"prefpolicy/rule/{name}")
    repo.write("notes.txt", "mine")
    repo.git("add", "notes.txt")
    repo.git("commit", "-qm", "Note")
    repo.git("checkout", "-q", "main")
    assert "git merge" in repo.run("accept", name, code=1).stderr
    assert "holds other work" in repo.run("dismiss", name).stderr
    assert list(propose(repo, corrections(CI))) == ["dismissed"]
    assert repo.proposals() == [name]


def test_an_id_that_fits_several_or_none_is_explained(repo):
    names = [propose_one(repo, sender) for sender in (CI, "cd@example.org")]
    message = repo.run("accept", "ignore-c", code=2).stderr
    assert all(name in message for name in names)
    for command in ("accept", "dismiss", "forget", "show", "history", "graduate"):
        assert "'nothing'" in repo.run(command, "nothing", code=2).stderr


def test_a_dismissal_lasts_in_a_fresh_clone_until_it_is_undone(repo, tmp_path):
    name = propose_one(repo)
    repo.run("dismiss", name, "--reason", "I read these: password=hunter2hunter2")
    assert repo.proposals() == []
    repo.git("clone", "-q", repo.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")

    assert list(propose(clone, corrections(CI, 9))) == ["dismissed"]
    [candidate] = propose(repo, corrections(CI, 9))["dismissed"]
    assert candidate["reason"].startswith("I read these") and "hunter2" not in candidate["reason"]
    assert clone.json("history")["history"][0]["change"] == "dismissed"
    clone.run("dismiss", "--undo", name)
    assert propose_one(clone) == name


def test_deciding_in_a_clone_says_what_else_moved_and_what_is_left_to_do(repo, tmp_path):
    repo.git("clone", "-q", repo.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert "git push origin prefpolicy/journal" in clone.run("dismiss", propose_one(clone)).stderr
    repo.commit_rule("later", "Answer in English.")
    clone.git("fetch", "-q")
    said = clone.run("accept", propose_one(clone, "bot@example.org")).stderr
    assert "has caught up" in said and "prefpolicy init" in said
    clone.run("forget", "later", "--reason", "It had password=hunter2hunter2")
    assert "hunter2" not in clone.git("log", "-1")


def test_a_candidate_can_be_dismissed_before_it_is_proposed(repo):
    [watching] = propose(repo, corrections(CI, 2))["watching"]
    repo.run("dismiss", watching["id"])
    assert list(propose(repo, corrections(CI, 5))) == ["dismissed"]


def test_forget_works_where_a_revert_conflicts(repo):
    name = propose_one(repo)
    repo.run("accept", name)
    added = repo.git("rev-parse", "HEAD")
    repo.commit_rule(name, "Skip the CI mail.")
    repo.git("revert", "--no-edit", added, ok=False)
    repo.git("revert", "--abort")
    repo.run("forget", name, "--reason", "I want them again")
    assert repo.active() == []
    history = repo.json("history", name)["history"]
    assert [each["change"] for each in history] == ["removed", "changed", "added"]
    assert (history[0]["reason"], history[0]["author"]) == ("I want them again", "Test User")


def test_review_asks_about_each_proposal(repo, terminal):
    rows = [row for n in range(4) for row in corrections(f"bot@host{n}.example", 9 - n)]
    first, second, third, fourth = (each["id"] for each in propose(repo, rows)["proposed"])
    answers = ["what?", "a", "e", "x" * 400, "", "e", "Skip host one.", "", "d", "needed", "s"]
    result = repo.run("review", stdin="\n".join(answers) + "\n")
    assert "9 corrections from 2026-03-01 to 2026-03-09" in result.stdout
    assert set(repo.active()) == {first, second}
    assert "Skip host one." in repo.run("render").stdout
    assert repo.json("show", third)["rules"][0]["status"] == "dismissed"
    assert repo.proposals() == [fourth]


def test_graduate_proposes_and_a_merge_makes_the_guardrail(repo):
    name = propose_one(repo)
    repo.run("accept", name)
    repo.run("graduate", name)
    assert CI not in repo.run("render", "--format", "sieve").stdout

    path = repo.path / f"policy/rules/{name}.yaml"
    path.write_text(path.read_text("utf-8") + "owner: ops  # mine\n", "utf-8")
    repo.git("commit", "-qam", "Name the owner")
    repo.run("propose")
    repo.git("merge", "-q", "--no-edit", f"prefpolicy/rule/enforce-{name}")
    assert "owner: ops  # mine" in path.read_text("utf-8")
    assert CI in repo.run("render", "--format", "sieve").stdout
    assert "already" in repo.run("graduate", name, code=1).stderr
    repo.run("propose")
    assert repo.proposals() == []


def test_a_graduation_answers_to_its_rules_id(repo):
    repo.commit_rule("builds", "Skip builds.", action="ignore", match=f"{{sender: {CI}}}")
    repo.run("graduate", "builds")
    repo.run("accept", "builds")
    assert repo.json("show")["rules"][0]["enforced"] is True


def test_graduate_takes_an_action_that_is_rejected_again_and_again(repo):
    rows = [{"event_type": "rejected", "tool": "delete_account", "id": n} for n in range(3)]
    [candidate] = propose(repo, rows)["proposed"]
    repo.run("graduate", candidate["id"])
    repo.run("propose")
    repo.run("accept", candidate["id"])
    assert "delete_account" in repo.run("render", "--format", "soat").stdout


def test_graduate_refuses_a_rule_that_no_guardrail_can_state(repo):
    repo.commit_rule("brief", "Keep answers brief.")
    assert "no `match`" in repo.run("graduate", "brief", code=1).stderr
    assert repo.proposals() == []
