import shutil
import subprocess

import pytest

from tests.support.exports import corrections, propose, propose_one, restored, run_on
from tests.support.hermes import Ledger
from tests.support.repo import Repo, write_csv

CI = "ci@example.com"


def branch(name):
    return f"prefpolicy/rule/{name}"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_ledger_becomes_a_branch_a_merge_delivers_it_and_a_revert_takes_it_back(repo, tmp_path):
    ledger = Ledger()
    for number in range(4):
        ledger.ignore(ledger.mail(CI, f"Build {number}", name="CI"))
    ledger.ignore(ledger.mail("other@example.org", "Lunch"))
    path = ledger.save(tmp_path / "state.db")
    before = path.read_bytes()

    repo.run("propose", path)
    [name] = repo.proposals()
    assert path.read_bytes() == before
    assert repo.git("rev-list", "--count", f"main..{branch(name)}") == "1"
    assert "Evidence: 4 corrections on 2026-08-01" in repo.git("log", "-1", branch(name))
    assert CI not in repo.run("render").stdout

    repo.git("merge", "-q", branch(name))
    assert f"Messages from CI ({CI}) — the user ignores these" in repo.run("render").stdout
    repo.git("revert", "--no-edit", "HEAD")
    assert CI not in repo.run("render").stdout
    assert repo.json("propose", path)["candidates"][0]["status"] == "dropped"
    assert repo.proposals() == []


def test_a_second_run_changes_nothing_but_the_log(repo):
    name = propose_one(repo)
    tip = repo.git("rev-parse", branch(name))
    repo.commit_rule("unrelated", "Answer in English.")
    again = run_on(repo, "propose", corrections(CI), env={"PREFPOLICY_NOW": "2030-01-01T00:00:00Z"})
    assert (again["opened"], again["updated"], again["withdrawn"]) == ([], [], [])
    assert again["candidates"][0]["branch"] == branch(name)
    assert repo.git("rev-parse", branch(name)) == tip
    assert [run["lines"] for run in repo.json("history", "--runs")["runs"]] == [
        [
            "3 user corrections since last run, 1 pattern above threshold, 0 already known",
            f"proposed: messages from {CI}",
        ],
        ["0 user corrections since last run, 1 pattern above threshold, 0 already known"],
    ]
    assert repo.git("merge-base", "main", "prefpolicy/journal", ok=False) == ""


def test_what_a_withdrawal_frees_is_proposed_by_the_same_run(repo):
    rows = corrections(CI, 4)
    for row in rows:
        row["subject"] = f"[nightly] {row['subject']}"
    [whole] = run_on(repo, "propose", rows)["opened"]
    run = run_on(repo, "propose", corrections(CI, 6, start=10, event_type="completed"))
    assert (run["withdrawn"], len(run["opened"])) == ([whole], 1)
    assert repo.json("propose")["opened"] == []


def test_what_one_proposal_sets_apart_from_chance_is_proposed_by_the_same_run(repo):
    acts = [
        (0, None, 6),
        (2, None, 13),
        (3, "low", 4),
        (0, None, 1),
        (0, "high", 6),
        (2, "high", 5),
    ]
    rows = [
        row
        for month, (host, to, count) in enumerate(acts, 1)
        for row in corrections(f"bot@host{host}.example", count, to=to, month=f"2026-0{month}")
    ]
    first, second = (run_on(repo, "propose", rows) for _ in range(2))
    assert first["opened"] and not second["opened"]


def test_a_branch_named_prefpolicy_is_explained(repo):
    repo.git("branch", "prefpolicy")
    assert "git branch -m prefpolicy" in repo.run("propose", code=1).stderr


def test_evidence_accumulates_and_an_open_proposal_follows_it(repo):
    assert list(propose(repo, corrections(CI, 2))) == ["watching"]
    [first] = propose(repo, corrections(CI, 1, start=3))["proposed"]
    [later] = propose(repo, corrections(CI, 2, start=4))["proposed"]
    assert (later["id"], later["count"]) == (first["id"], 5)
    assert repo.git("rev-list", "--count", f"main..{later['branch']}") == "1"
    assert "5 corrections" in repo.git("log", "-1", later["branch"])


@pytest.mark.parametrize("command", [("scan",), ("propose", "--dry-run")])
def test_looking_writes_nothing(repo, command):
    propose(repo, corrections(CI, 2))
    before = snapshot(repo.path)
    found = run_on(repo, command[0], corrections(CI, 1, start=3), *command[1:])
    assert [(each["status"], each["count"]) for each in found["candidates"]] == [("ready", 3)]
    assert snapshot(repo.path) == before


def test_a_dirty_checkout_in_the_middle_of_a_rebase_is_left_as_it_is(repo):
    for name in ("side", "main"):
        repo.git("checkout", "-q", "-B", name, "main")
        repo.write("notes.txt", name)
        repo.git("add", "notes.txt")
        repo.git("commit", "-q", "-m", name)
    repo.git("rebase", "side", ok=False)
    repo.write("staged.txt", "work")
    repo.git("add", "staged.txt")

    def state():
        files = [".git/index", ".git/HEAD", "notes.txt", "staged.txt"]
        return [(repo.path / name).read_bytes() for name in files], repo.git("rev-parse", "main")

    before = state()
    name = propose_one(repo)
    assert repo.git("diff", "--name-only", "main", branch(name)) == f"policy/rules/{name}.yaml"
    assert "being rebased" in repo.run("accept", name, code=1).stderr
    assert state() == before


def test_the_strongest_go_first_and_the_rest_wait(repo):
    rows = [row for n in range(7) for row in corrections(f"bot@host{n}.example", 3 + n)]
    found = propose(repo, rows)
    assert [each["count"] for each in found["proposed"]] == [9, 8, 7, 6, 5]
    assert [each["branch"] for each in found["ready"]] == [None, None]
    assert len(propose(repo, rows, "--limit", 6)["proposed"]) == len(repo.proposals()) == 6


def test_a_proposal_is_withdrawn_when_its_ignores_are_restored_and_can_return(repo):
    name = propose_one(repo)
    assert run_on(repo, "propose", restored(corrections(CI, 1)))["withdrawn"] == [name]
    assert repo.proposals() == []
    assert propose_one(repo, start=10) == name


def test_rows_that_have_left_a_complete_export_withdraw_their_proposal(repo):
    name = propose_one(repo)
    shutil.rmtree(repo.path / ".git" / "prefpolicy")
    assert run_on(repo, "propose", corrections(CI, 2), "--complete")["withdrawn"] == [name]


def test_a_machine_without_the_evidence_withdraws_nothing(repo):
    name = propose_one(repo, count=5)
    tip = repo.git("rev-parse", branch(name))
    shutil.rmtree(repo.path / ".git" / "prefpolicy")
    for seen in (1, 3):
        propose(repo, corrections(CI, seen))
        assert repo.git("rev-parse", branch(name)) == tip


@pytest.mark.parametrize("how", [("--amend", "--no-edit"), ("-m", "Reword")])
def test_a_branch_that_a_person_edited_does_not_move(repo, how):
    name = propose_one(repo)
    repo.git("checkout", "-q", branch(name))
    path = repo.path / f"policy/rules/{name}.yaml"
    path.write_text(path.read_text("utf-8").replace("Messages from", "Mail from"), "utf-8")
    repo.git("commit", "-q", "-a", *how)
    repo.git("checkout", "-q", "main")
    tip = repo.git("rev-parse", branch(name))

    [candidate] = propose(repo, corrections(CI, 6))["proposed"]
    assert candidate["text"].startswith("Mail from")
    propose(repo, restored(corrections(CI, 6)))
    assert repo.git("rev-parse", branch(name)) == tip
    repo.run("accept", name)
    assert "Mail from" in repo.run("render").stdout


def test_a_checked_out_proposal_does_not_move(repo):
    name = propose_one(repo)
    repo.git("checkout", "-q", branch(name))
    tip = repo.git("rev-parse", "HEAD")
    propose(repo, corrections(CI, 6))
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (tip, "")
    assert repo.active() == []


def test_newer_corrections_replace_a_learned_rule_in_one_commit(repo):
    old = propose_one(repo, "billing@example.com", to="low")
    repo.run("accept", old)
    rows = corrections("billing@example.com", to="high", month="2027-02")
    [new] = propose(repo, rows)["proposed"]
    assert (new["action"], repo.proposals()) == ("priority:high", [new["id"]])
    repo.git("merge", "-q", new["branch"])
    assert repo.active() == [new["id"]]
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.active() == [old]
    assert "proposed" not in propose(repo, rows)


@pytest.mark.parametrize(("dated", "refusal"), [(True, "dismiss"), (False, "revert")])
def test_a_refused_replacement_does_not_come_back_as_a_retirement(repo, dated, refusal):
    undated = {} if dated else {"ts": ""}
    repo.run("accept", propose_one(repo, to="low", **undated))
    new = propose_one(repo, to="high", month="2027-02", **undated)
    if refusal == "dismiss":
        repo.run("dismiss", new)
    else:
        repo.run("accept", new)
        repo.git("revert", "--no-edit", "HEAD")
    assert repo.json("propose")["opened"] == []


def test_undated_rows_do_not_retire_a_rule_again_after_a_revert(repo):
    name, rows = propose_one(repo, ts=""), corrections(CI, 3, start=10, ts="")
    repo.run("accept", name)
    run_on(repo, "propose", [*rows, *({**row, "event_type": "restored", "id": ""} for row in rows)])
    repo.run("accept", f"retire-{name}")
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.json("propose")["opened"] == []


@pytest.mark.parametrize(
    ("text", "fields", "status"),
    [
        ("Skip anything that ci@example.com sends.", {}, "known"),
        ("Never ignore mail from ci@example.com.", {}, "held"),
        ("Skip anything that my.ci@example.com sends.", {}, "proposed"),
        ("Messages from Build Bot — the user ignores these.", {}, "known"),
        ("Mail from example.com: skip it.", {}, "known"),
        ("Skip mail from Build Bot about deploys.", {}, "proposed"),
        ("Builds matter.", {"action": "priority:high", "match": f"{{sender: {CI}}}"}, "held"),
        ("Builds are noise.", {"action": "ignore", "match": "{domain: example.com}"}, "known"),
    ],
)
def test_a_rule_that_a_person_wrote_is_neither_repeated_nor_displaced(repo, text, fields, status):
    repo.commit_rule("mine", text, **fields)
    assert list(propose(repo, corrections("Build Bot", sender_key=CI))) == [status]


def test_a_dropped_rule_returns_only_on_three_later_corrections(repo):
    name = propose_one(repo)
    repo.run("accept", name)
    repo.run("forget", name, env={"GIT_COMMITTER_DATE": "2026-05-01T00:00:00Z"})
    assert list(propose(repo, corrections(CI, 5, month="2026-04"))) == ["dropped"]
    assert list(propose(repo, corrections(CI, 2, month="2026-06"))) == ["dropped"]
    assert propose_one(repo, month="2026-06") == name
    assert repo.json("propose")["updated"] == []


def test_one_project_gives_its_scope_until_another_agrees(repo):
    [narrow] = propose(repo, corrections(CI, project="web"))["proposed"]
    [wide] = propose(repo, corrections(CI, 1, start=9, project="api"))["proposed"]
    assert (narrow["scope"], wide["scope"], wide["id"]) == ("web", "global", narrow["id"])
    assert repo.json("propose")["updated"] == []


def test_a_rejection_with_a_reason_is_one_proposal_in_the_persons_words(repo):
    reasons = ["Use pnpm, not npm", "use pnpm not npm", "No, use pnpm, not npm."]
    rows = [
        {"event_type": "rejected", "tool": "Bash", "subject": f"npm install pkg{n}", "text": text}
        for n, text in enumerate(reasons)
    ]
    [[candidate]] = propose(repo, rows).values()
    assert candidate["text"].startswith("Use pnpm")
    assert (candidate["action"], candidate["match"]["tool"]) == ("reject", "Bash")
    assert repo.json("propose")["updated"] == []
    repo.run("dismiss", candidate["id"])
    more = [row | {"subject": f"npm install other{n}"} for n, row in enumerate(rows)]
    assert list(propose(repo, more)) == ["dismissed"]


def test_bad_input_changes_nothing(repo, tmp_path):
    good = write_csv(tmp_path / "good.csv", corrections(CI))
    bad = write_csv(tmp_path / "bad.csv", corrections(CI, ts="the day after"))
    refs = repo.git("for-each-ref")
    assert "bad.csv:2" in repo.run("propose", good, bad, code=2).stderr
    assert (repo.git("for-each-ref"), repo.json("scan")["candidates"]) == (refs, [])


def test_a_missing_identity_is_explained(repo, tmp_path):
    export = write_csv(tmp_path / "export.csv", corrections(CI))
    repo.git("config", "user.useConfigOnly", "true")
    result = repo.run("propose", export, code=1, env={"GIT_CONFIG_GLOBAL": str(tmp_path / "none")})
    assert "git config --global user.email" in result.stderr


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_commits_are_signed_when_git_is_set_to_sign(repo, tmp_path):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    name = propose_one(repo)
    repo.run("propose")  # This finds the unsigned proposal unchanged, which must not last.
    for setting in (("commit.gpgsign", "true"), ("gpg.format", "ssh")):
        repo.git("config", *setting)
    repo.git("config", "user.signingkey", tmp_path / "key")
    repo.run("propose")
    for ref in (branch(name), "prefpolicy/journal"):
        assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", ref)
    assert repo.json("review")["proposals"][0]["edited"] is False


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
def test_the_loop_in_a_worktree_of_a_larger_project(tmp_path, options):
    project = Repo(tmp_path / "my project")
    project.write("tools/agent one/README", "text")
    project.git("init", "-q", "-b", "trunk", *options)
    project.git("add", ".")
    project.git("commit", "-q", "-m", "Start")
    Repo(project.path / "tools/agent one").run("init", "--no-hooks")
    project.git("worktree", "add", "-q", "-b", "feature", tmp_path / "other tree")
    linked = Repo(tmp_path / "other tree")

    name = propose_one(linked)
    linked.run("accept", name)
    assert (project.path / f"tools/agent one/policy/rules/{name}.yaml").is_file()
    assert project.active() == linked.active() == [name]
    linked.run("forget", name)
    assert [each["change"] for each in linked.json("history")["history"]] == ["removed", "added"]
    assert project.git("status", "--porcelain") == linked.git("status", "--porcelain") == ""


@pytest.mark.parametrize("command", [("propose",), ("show",), ("add", "Be brief."), ("history",)])
def test_a_newer_format_is_refused_and_not_rewritten(repo, command):
    repo.write("policy/config.yaml", "format: 2\n")
    repo.git("commit", "-qam", "Upgrade")
    before = snapshot(repo.path)
    assert "Upgrade prefpolicy" in repo.run(*command, code=2).stderr
    assert snapshot(repo.path) == before


def test_a_hostile_sender_stays_text(repo, tmp_path):
    sender = "../../x: *{y}\x1b[2J #1 @all `$(id)`.lock"
    rows = corrections("someone", sender_key=sender)
    result = repo.run("propose", write_csv(tmp_path / "export.csv", rows))
    [name] = repo.proposals()
    assert name.replace("-", "").isalnum()
    assert "\x1b" not in result.output + repo.run("review").output
    message = repo.git("log", "-1", "--format=%B", branch(name))
    assert "#1" not in message and "@all" not in message
    repo.run("accept", name)
    repo.run("check")
