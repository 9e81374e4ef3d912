import pytest

from tests.support.exports import corrections, fill, propose, propose_one
from tests.support.repo import Repo
from tests.support.words import export, said

PNPM = "Use pnpm instead of npm."


def removes(repo):
    return [each["removes"] for each in repo.json("review")["proposals"]]


def victims(repo):
    return sorted(one["id"] for each in removes(repo) for one in each)


def full_with_oldest(repo):
    fill(repo, 19)
    evidence = "{corrections: 21, last: 2024-01-01}"
    repo.commit_rule("pnpm", PNPM, date="2024-01-02", basis="observed", evidence=evidence)


def recur(repo):
    repo.run("propose", export(repo.path.parent, said(PNPM)))


def test_a_rule_that_still_recurs_is_kept_by_every_command(repo):
    full_with_oldest(repo)
    recur(repo)
    assert "Evicts old-00" in repo.run("add", "Answer in English.").stdout
    assert "Evicts old-01" in repo.run("add", "Sign with Dana.", "--propose").stdout
    assert "Removed old-02" in repo.run("accept", propose_one(repo)).stdout
    assert "pnpm" in repo.active()


def test_one_later_correction_keeps_a_rule_about_mail(repo):
    fill(repo, 19)
    fields = {"basis": "observed", "action": "ignore", "match": "{sender: ads@shop.example}"}
    repo.commit_rule("ads", "Ignore mail from ads@shop.example.", date="2024-01-02", **fields)
    propose(repo, corrections("ads@shop.example", 1))
    assert "Evicts old-00" in repo.run("add", "Answer in English.").stdout


def test_without_a_store_the_last_correction_in_the_file_counts(repo):
    fill(repo, 19)
    evidence = "{corrections: 3, last: 2024-06-01}"
    repo.commit_rule("stale", PNPM, date="2026-01-02", basis="observed", evidence=evidence)
    assert "Evicts stale" in repo.run("add", "Answer in English.").stdout


def test_a_proposal_chooses_again_when_its_victim_recurs(repo):
    full_with_oldest(repo)
    branch = f"prefpolicy/rule/{propose_one(repo)}"
    assert removes(repo) == [
        [{"id": "pnpm", "why": "evicts", "text": PNPM, "corrections": 21, "last": "2024-01-01"}]
    ]
    recur(repo)
    assert "Evicts old-00" in repo.git("log", "-1", branch)
    tip = repo.git("rev-parse", branch)
    repo.run("propose")
    assert repo.git("rev-parse", branch) == tip


def test_a_clone_that_knows_less_keeps_the_choice(repo, tmp_path):
    full_with_oldest(repo)
    recur(repo)
    propose_one(repo)
    repo.git("clone", "-q", ".", tmp_path / "clone")
    assert victims(Repo(tmp_path / "clone")) == ["old-00"]


def test_a_trim_spares_a_rule_that_recurs(repo):
    full_with_oldest(repo)
    repo.commit_rule("extra", "Answer in English.")
    recur(repo)
    assert repo.proposals() == ["trim-old-00"]


def test_review_shows_what_would_go_now(repo):
    fill(repo, 19)
    propose_one(repo)
    assert victims(repo) == []
    repo.run("add", "Answer in English.")
    assert victims(repo) == ["old-00"]
    assert "(old-00)\n            0 corrections, last used on 2025-01-01" in (
        repo.run("review", "--list").stdout
    )


def test_a_stated_rule_can_be_chosen_and_a_revert_brings_it_back(repo):
    fill(repo, 19)
    repo.commit_rule("english", "Answer in English.")
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    before = (repo.path / "AGENTS.md").read_text()
    assert "Removed english" in repo.run("accept", propose_one(repo), "--evict", "eng").stdout
    assert "English" not in (repo.path / "AGENTS.md").read_text()
    accepted = repo.git("rev-parse", "HEAD")
    repo.run("forget", "old-07")
    forgotten = repo.git("rev-parse", "HEAD")
    repo.git("revert", "--no-edit", accepted, forgotten)
    assert (repo.path / "AGENTS.md").read_text() == before
    repo.run("check")


@pytest.mark.parametrize(
    ("count", "given", "error"),
    [
        (20, "nothing", "No active entry has the id 'nothing'"),
        (20, "", "No active entry"),
        (20, "old-1", "starts 10 ids"),
        (20, "web", "rules of the web scope"),
        (19, "old-03", "there is room"),
    ],
)
def test_a_bad_choice_changes_nothing(repo, count, given, error):
    fill(repo, count)
    repo.commit_rule("web", "Answer in English.", scope="web")
    name = propose_one(repo)
    refs = repo.git("for-each-ref")
    assert error in repo.run("accept", name, "--evict", given, code=None).stderr
    assert repo.git("for-each-ref") == refs


def test_the_proposal_whose_victim_was_taken_still_merges(repo):
    fill(repo, 20)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    propose(repo, corrections("a@one.example") + corrections("b@two.example"))
    first, second = repo.json("review")["proposals"]
    repo.run("accept", first["id"], "--evict", second["removes"][0]["id"])
    repo.git("merge", "--no-edit", second["branch"])
    assert len(repo.active()) == 20
    repo.run("check")


@pytest.mark.parametrize(
    ("keys", "gone"),
    [
        ("a\n\n", {"old-00"}),
        ("a\n9\n3\n", {"old-02"}),
        ("a\nl\n20\n", {"old-19"}),
        ("a\nb\ns\n", set()),
    ],
)
def test_review_asks_which_rule_goes(repo, terminal, keys, gone):
    fill(repo, 20)
    propose_one(repo)
    before = set(repo.active())
    repo.run("review", stdin=keys)
    assert before - set(repo.active()) == gone
