from itertools import permutations

from tests.support.exports import corrections, fill, propose, propose_one


def senders(count):
    return [row for n in range(count) for row in corrections(f"bot@host{n}.example")]


def evictions(repo):
    return [[one["id"] for one in each["removes"]] for each in repo.json("review")["proposals"]]


def test_the_21st_rule_evicts_the_oldest_learned_one_and_a_revert_undoes_both(repo):
    fill(repo, 19)
    repo.commit_rule("stated", "Answer in English.", date="2020-01-01")
    before = repo.active()
    name = propose_one(repo)
    assert "Evicts old-00" in repo.git("log", "-1", f"prefpolicy/rule/{name}")
    repo.run("accept", name)
    assert set(repo.active()) == {*before, name} - {"old-00"}
    assert repo.json("history", "old-00")["history"][0]["reason"].startswith("Evicted")
    repo.git("revert", "--no-edit", "HEAD")
    assert set(repo.active()) == set(before)


def test_open_proposals_merge_in_any_order_within_the_cap(repo):
    fill(repo, 19)
    branches = [each["branch"] for each in propose(repo, senders(3))["proposed"]]
    assert sorted(evictions(repo)) == [[], ["old-00"], ["old-01"]]
    start = repo.git("rev-parse", "HEAD")
    for order in permutations(branches):
        repo.git("reset", "-q", "--hard", start)
        for branch in order:
            repo.git("merge", "-q", "--no-edit", branch)
            assert len(list((repo.path / "policy/rules").iterdir())) <= 20


def test_each_run_recomputes_the_reservations(repo):
    fill(repo, 20)
    propose(repo, senders(2))
    assert sorted(evictions(repo)) == [["old-00"], ["old-01"]]
    repo.run("forget", "old-00")
    repo.run("propose")
    assert sorted(evictions(repo)) == [[], ["old-01"]]
    repo.run("forget", "old-15")
    repo.run("propose")
    assert evictions(repo) == [[], []]


def test_accept_makes_room_if_the_scope_filled_up_meanwhile(repo):
    fill(repo, 19)
    name = propose_one(repo)
    repo.run("add", "Answer in English.")
    assert "Removed old-00" in repo.run("accept", name).stdout
    repo.run("check")


def test_with_nothing_to_evict_the_candidate_is_held(repo):
    fill(repo, 20, basis="explicit")
    [held] = propose(repo, senders(1))["held"]
    assert "cap of 20" in held["reason"]
    assert repo.proposals() == []
    assert "prefpolicy forget" in repo.run("add", "Answer in English.", code=1).stderr


def test_each_project_has_its_own_cap(repo):
    fill(repo, 20, basis="explicit", scope="web")
    repo.run("accept", propose_one(repo))
    repo.run("check")
    assert len(repo.active("--project", "web")) == 20


def test_a_21st_rule_is_cut_and_its_trim_is_offered(repo):
    fill(repo, 21)
    rendered = repo.run("render")
    assert rendered.stdout.count("\n- [") == 20
    assert "old-00" in rendered.stderr
    repo.run("check", code=1)
    assert repo.json("propose")["opened"] == ["trim-old-00"]

    repo.run("dismiss", "trim-old-00")
    assert repo.json("propose")["opened"] == ["trim-old-01"]
    repo.run("accept", "trim-old-01")
    repo.run("check")


def test_a_trim_is_withdrawn_once_there_is_room(repo):
    fill(repo, 21)
    repo.run("propose")
    repo.run("forget", "old-07")
    assert repo.json("propose")["withdrawn"] == ["trim-old-00"]


def test_accept_evicts_nothing_once_there_is_room(repo):
    fill(repo, 20)
    first, second = (each["id"] for each in propose(repo, senders(2))["proposed"])
    repo.run("forget", "old-07")
    assert "Removed" not in repo.run("accept", first).stdout
    assert len(repo.active()) == 20
    assert "Removed" in repo.run("accept", second).stdout
