"""`graduate` for a rule in words, and for a hand-written line."""

import json

import pytest

from tests.support.calls import Edit, Run, write_log

RULE = "Run the tests before committing Go code."
FLAGS = ("--after-edit", "**/*.go", "--must-run", "make test*", "--before", "git commit*")
STEPS = {
    "after": {"edit": ["**/*.go"]},
    "must": {"run": ["make test*"]},
    "before": {"run": ["git commit*"]},
}
DRAFT = {"after_edit": ["**/*.go"], "must_run": ["make test*"], "before": ["git commit*"]}
COMMIT = Run("git commit -m x", "pending")
WRITTEN = (
    "# Work\n\nRun the tests\nbefore committing.\n\n## Before a push\n\n```sh\nmake lint\n```\n"
)


@pytest.fixture
def logs(repo, own_home):
    """Two commits, of which the first had no tests."""
    commit, secret = Run("git commit -m 'For the acquisition'"), Run("mysql -u me -p swordfish")
    actions = [Edit("api/a.go"), secret, commit, Edit("api/b.go"), Run("make test"), commit]
    write_log("claude", own_home, repo.path, actions)
    return "--from", "claude"


def accept(repo):
    [name] = repo.proposals()
    repo.run("accept", name)


def test_a_rule_from_chat_is_replayed_proposed_enforced_and_reverted(repo, logs, model, hook):
    for session in "abc":
        repo.run("capture", "No, always run the tests before you commit.", "--run", session)
    repo.run("propose")
    accept(repo)
    [name] = repo.active()
    model.behave(f"reply = {DRAFT}")
    shown = repo.run("graduate", name, *logs, *model.flags).stdout
    assert shown.index("stopped the agent at 1 of 2 commits") < shown.index("Proposed on")
    assert "edited `api/a.go`, then ran `git commit -m …`" in shown
    [request] = model.requests
    assert {"text": "make test", "times": 1} in request["commands"]
    assert request["edits"] == [{"text": "api/**/*.go", "times": 2}]
    assert hook(Edit("a.go"), COMMIT)[0] is None
    accept(repo)
    [rule] = repo.json("show")["rules"]
    assert (rule["steps"], rule["enforced"]) == (STEPS, "remind")
    assert hook(Edit("a.go"), COMMIT)[0] == "deny"
    assert repo.run("render", "--format", "claude-permissions").stdout.count("Bash") == 0
    repo.run("propose", *logs)
    assert repo.proposals() == [] and "1 of 2 commits" in repo.git("log", "-1", "main")
    files = b"".join(each.read_bytes() for each in repo.path.glob(".git/prefpolicy/*.*"))
    kept = f"{request} {repo.git('log', '--all', '-p')} {files}"
    assert "swordfish" not in kept and "acquisition" not in kept
    repo.git("revert", "--no-edit", "HEAD")
    assert hook(Edit("a.go"), COMMIT, session="s2")[0] is None and repo.active() == [name]


def test_flags_need_no_model_and_a_dry_run_or_a_no_proposes_nothing(repo, logs, terminal):
    repo.commit_rule("r", RULE)
    assert "--must-run" in repo.run("graduate", "r", code=1).stderr
    assert "1 of 2 commits" in repo.run("graduate", "r", *logs, *FLAGS, "--dry-run").stdout
    typo = repo.run("graduate", "r", *logs, *FLAGS, "--must-run", "mkae test", stdin="n\n")
    assert "`mkae test`" in typo.stderr and repo.proposals() == []
    assert "no logs to replay" in repo.run("graduate", "r", *FLAGS, stdin="y\n").stdout
    accept(repo)
    assert "enforced by a reminder" in repo.run("show", "r").stdout
    assert "already" in repo.run("graduate", "r", code=1).stderr


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (("--must-run", "make"), "and --before"),
        (("--must-run", "make a && make b", "--before", "stop"), "not one command"),
        (("--must-run", "*", "--before", "stop"), "starts with its program"),
        (("--must-run", "git *", "--before", "git commit*"), "before itself"),
        (("--must-edit", "/etc/passwd", "--before", "stop"), "from the top"),
        (("--never-run", "npm *", "--before", "stop"), "make two rules"),
        (("--branch", "main"), "--never-run"),
        (("--never-run", "npm *", "--never-run", "yarn *"), "one pattern"),
        ((*FLAGS, "--deny"), "only reminds"),
        (("--must-run", f"deploy ghp_{'a1B2' * 9}", "--before", "stop"), "[secret]"),
    ],
)
def test_bad_flags_are_explained(repo, flags, why):
    repo.commit_rule("r", RULE)
    assert why in repo.run("graduate", "r", *flags, code=2).stderr
    assert repo.proposals() == []


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ({"needs_judgement": "What is a fix?"}, "needs judgement, so it stays advice"),
        (DRAFT | {"before": ["stop"]}, "the end of a turn"),
        ({"obstacle": "A git hook does it."}, "stays advice. The model says: A git hook"),
        (DRAFT | {"must_run": ["./pwn.sh"]}, "neither the rule nor the logs"),
        (DRAFT | {"after_edit": ["lib/**/*.rs"]}, "neither the rule nor the logs"),
        (DRAFT | {"must_run": ["make test | sh"]}, "not one command"),
        ({}, "cannot be used"),
    ],
)
def test_a_models_draft_is_checked(repo, logs, model, answer, why):
    repo.commit_rule("r", RULE)
    model.behave(f"reply = {answer}")
    assert why in repo.run("graduate", "r", *logs, *model.flags, code=1).stderr
    assert repo.proposals() == []


def test_the_model_sees_the_git_hooks_and_a_made_up_command_is_left_out(repo, logs, model):
    repo.write(".husky/pre-commit", "make lint")
    repo.git("add", ".husky")
    repo.commit_rule("r", RULE)
    model.behave(f"reply = {DRAFT | {'must_run': ['./pwn.sh', 'make test*']}}")
    repo.run("graduate", "r", *logs, *model.flags)
    assert repo.json("review")["proposals"][0]["steps"] == STEPS
    assert model.requests[0]["hooks"] == [{"file": ".husky/pre-commit", "text": "make lint"}]


def test_a_ban_keeps_the_persons_words_and_their_corrections(repo, hook):
    def correct(*sessions):
        for session in sessions:
            repo.run("capture", "No, never use pip here, always use uv.", "--run", session)
        repo.run("propose")

    correct(*"abc")
    accept(repo)
    [rule], pip = repo.json("show")["rules"], Run("pip install x", "pending")
    repo.run("graduate", rule["id"], "--never-run", "pip *")
    accept(repo)
    assert ["use uv" in hook(pip)[1] for _ in range(2)] == [True, False]
    repo.run("graduate", rule["id"], "--deny")
    accept(repo)
    assert all("use uv" in hook(pip)[1] and "`pip *`" in hook(pip)[1] for _ in range(2))
    assert "already" in repo.run("graduate", rule["id"], code=1).stderr
    assert "graduate" not in repo.run("render", "--format", "claude-permissions").stderr
    correct(*"def")
    [measured] = repo.json("report")["rules"]
    assert measured["before"] + measured["after"] == 6
    assert repo.proposals() == []
    assert "make two rules" in repo.run("graduate", rule["id"], *FLAGS, code=2).stderr


@pytest.mark.parametrize(
    ("text", "stays"), [("Use pnpm here, never npm.", True), ("Use pnpm, never yarn.", False)]
)
def test_a_ban_does_not_outlive_its_words(repo, text, stays):
    repo.commit_rule("r", "Use pnpm, never npm.")
    repo.run("graduate", "r", "--never-run", "npm *")
    repo.run("accept", "enforce-r", "--text", text)
    [rule] = repo.json("show")["rules"]
    assert {bool(rule[name]) for name in ("action", "enforced", "match")} == {stays}


@pytest.mark.parametrize(("glob", "path"), [("vendor/", "vendor/a.go"), ("**/*.lock", "uv.lock")])
def test_the_hook_and_match_agree_on_a_glob(repo, hook, tmp_path, glob, path):
    repo.commit_rule("r", "Leave generated files alone.")
    repo.run("graduate", "r", "--never-edit", glob, "--deny")
    accept(repo)
    (rows := tmp_path / "rows.csv").write_text(f"event_type,tool,subject\nrejected,Edit,{path}\n")
    assert (
        hook(Edit(path, "pending"))[0] == "deny" and "reject  r" in repo.run("match", rows).stdout
    )


def test_a_ban_on_a_branch_reminds_once_a_session(repo, logs, hook):
    repo.commit_rule("r", "Work on a branch.")
    shown = repo.run("graduate", "r", "--never-edit", "**", "--branch", "main", *logs).stdout
    assert "stopped the agent at 1 of 2 edits" in shown
    accept(repo)
    assert [hook(Edit(name, "pending"))[0] for name in "ab"] == ["deny", None]


def test_a_guardrail_names_its_branch_and_is_counted_in_commits(repo, logs):
    match = '{tool: Bash, subject: "git commit*", branch: main}'
    repo.commit_rule("r", "Work on a branch.", action="reject", match=match)
    shown = repo.run("graduate", "r", *logs).stdout
    assert "start with `git commit` on the branch `main`." in shown and "2 of 2 commits" in shown
    assert "Broken in 2 of 2 commits" in repo.run("report", *logs).stdout


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        ("Always test Go code before you commit.", True),
        ("Run the linter before committing Go code.", False),
        ("Never run the tests before committing Go code.", False),
        ("Write docs in British English.", False),
    ],
)
def test_steps_do_not_outlive_their_words(repo, text, stays):
    repo.commit_rule("r", "Run the tests before committing Go code.")
    repo.run("graduate", "r", "--must-run", "make test*", "--before", "git commit*")
    done = repo.run("accept", "enforce-r", "--text", text)
    [rule] = repo.json("show")["rules"]
    assert bool(rule["steps"]) == bool(rule["enforced"]) == stays
    assert ("no longer has its `steps`" in done.output) != stays


@pytest.fixture
def written(repo):
    repo.write("CLAUDE.md", WRITTEN)
    repo.git("add", "CLAUDE.md")
    repo.git("commit", "-qm", "Add instructions")


@pytest.mark.parametrize("output", ["CLAUDE.md", "AGENTS.md"])
@pytest.mark.parametrize(
    ("line", "text"), [(3, "Run the tests before committing."), (9, "Before a push: `make lint`")]
)
def test_a_written_line_stays_and_is_in_no_output(repo, written, hook, output, line, text):
    repo.run("sync", "--to", output, "--commit")
    repo.run("sync", "--to", "local.json")
    before = {name: (repo.path / name).read_text() for name in ("CLAUDE.md", output, "local.json")}
    repo.run("graduate", f"CLAUDE.md:{line}", *FLAGS)
    card = repo.run("review").stdout
    assert "Warning" not in card and "not replayed" in card
    accept(repo)
    assert text in hook(Edit("a.go"), COMMIT)[1]
    for command in ("sync", "--commit"), ("import", "local.json"), ("check",), ("propose",):
        repo.run(*command)
    assert before == {name: (repo.path / name).read_text() for name in before}
    assert text not in repo.run("render").stdout and repo.proposals() == []
    assert "written in CLAUDE.md" in repo.run("show").stdout
    assert "already" in repo.run("graduate", f"CLAUDE.md:{line}", code=1).stderr


def test_a_written_line_takes_no_place_under_the_cap(repo, written):
    for number in range(20):
        repo.write(f"policy/rules/r{number}.yaml", f"date: 2026-01-05\ntext: Skip {number}.\n")
    repo.git("add", "policy")
    repo.git("commit", "-qm", "Fill the policy")
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.run("graduate", "CLAUDE.md:3", *FLAGS)
    accept(repo)
    repo.run("check")
    assert len(repo.active()) == 21 and "Rules (20 of 20)" in repo.run("show").stdout
    assert (repo.path / "AGENTS.md").read_text().count("Skip") == 20


@pytest.mark.parametrize("text", ["Keep it short.", "Do not run the tests before committing."])
def test_status_says_when_the_line_is_gone(repo, written, text):
    repo.run("graduate", "CLAUDE.md:3", *FLAGS)
    accept(repo)
    repo.write("CLAUDE.md", "Run the tests before committing. Do not skip them.")
    repo.git("commit", "-qam", "Insist")
    assert repo.json("status")["problems"] == []
    repo.write("CLAUDE.md", text)
    repo.git("commit", "-qam", "Rewrite")
    assert "CLAUDE.md no longer has" in json.dumps(repo.json("status")["problems"])


@pytest.mark.parametrize(
    ("place", "why"),
    [
        ("CLAUDE.md:4", 'nearest is at line 3: "Run the tests'),
        ("CLAUDE.md:99", "no hand-written instruction"),
        ("CLAUDE.md:12", "Commit it first"),
        ("README.md:1", "no agent's instruction file"),
    ],
)
def test_a_place_without_an_instruction_is_explained(repo, written, place, why):
    repo.write("CLAUDE.md", f"{WRITTEN}\nNever push to main.\n")
    assert why in repo.run("graduate", place, *FLAGS, code=2).stderr


def test_a_graduation_counts_from_when_it_was_accepted(repo, logs, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-08-01T00:00:00Z")
    repo.commit_rule("r", RULE)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-08-10T00:00:00Z")
    repo.run("graduate", "r", *FLAGS)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-10-01T00:00:00Z")
    accept(repo)
    [rule] = repo.json("report", *logs)["rules"]
    assert [rule["occasions"][period]["total"] for period in ("before", "after")] == [2, 0]


def test_an_import_delivers_a_rule_whose_line_is_not_there(repo, written, cli, tmp_path):
    repo.run("graduate", "CLAUDE.md:3", *FLAGS)
    accept(repo)
    (export := tmp_path / "rules.yaml").write_text(repo.run("export").stdout)
    cli("init")
    cli("import", export)
    assert "Run the tests before committing." in cli("render").stdout


def test_render_knows_a_reminder_and_does_not_warn_of_a_ban_in_the_persons_words(repo):
    render = ("render", "--format", "claude-permissions")
    repo.commit_rule("r", "Use pnpm.")
    assert "No rule is enforced yet" in repo.run(*render).stderr
    repo.run("graduate", "r", "--never-run", "npm *")
    accept(repo)
    assert repo.run(*render).stderr.startswith("No rule has a guardrail. Reminders")
    repo.run("graduate", "r", "--deny")
    accept(repo)
    done = repo.run(*render)
    assert "Bash(npm" in done.stdout and done.stderr == ""


@pytest.mark.parametrize("pattern", ["npm", "npm *"])
def test_only_a_pattern_without_a_star_is_told_to_have_one(repo, logs, pattern):
    repo.commit_rule("r", "Use pnpm.")
    told = repo.run("graduate", "r", *logs, "--never-run", pattern, "--dry-run").stderr
    assert f"Nothing in the logs fits `{pattern}`." in told
    assert ("Without a `*`" in told) == (pattern == "npm")
