"""What counts as a step, and how steps are judged."""

import subprocess

import pytest

from prefpolicy.policy.checkable import check_of
from prefpolicy.policy.rulefile import dump_rule, parse_rule
from prefpolicy.readers.calls.call import Call
from prefpolicy.steps.evaluator import occasions
from prefpolicy.steps.habits import commands_in
from prefpolicy.steps.step import steps_of

TOP = "/gone/shop"
TESTS = 'steps: {after: {edit: "**/*.go"}, must: {run: "make test*"}, before: {run: "git commit*"}}'
NOTES = 'steps: {after: {edit: "src/**"}, must: {edit: CHANGES.md}, before: {run: "git commit*"}}'
AT_STOP = 'steps: {after: {edit: "**/*.go"}, must: {run: "make test*"}, before: stop}'


def parsed(fields):
    return parse_rule("r", f"date: 2026-01-05\ntext: A rule.\n{fields}\n", "r.yaml")


def call(text, top=TOP, branch=""):
    """`edit PATH`, `stop`, `unseen` or a command line."""
    kind, _, path = text.partition(" ")
    if kind in ("edit", "stop", "unseen"):
        return Call(kind, path, top, branch)
    return Call("run", text, top, branch)


def verdicts(fields, *calls, top=TOP, branch=""):
    steps = list(steps_of([call(each, top, branch) for each in calls], top))
    return [each.verdict for each in occasions(check_of(parsed(fields)[0]), steps)]


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "make test 2>&1 | tail -5",
        "CI=1 timeout 60 env -u X make test",
        "cd api && make test && cd ..",
        "(cd /tmp; ls); make test",
        "bash -lc 'make lint; make test'",
        "if /usr/bin/make test; then echo ok; fi",
        'out=$("make" test); echo "$out"',
        'cd "$(git rev-parse --show-toplevel)" && make test',
        "make test > out.go",
        "cd /tmp && ls && cd - && make test",
        "pushd /tmp; ls; popd; make test",
        "bash -c -e 'make test'",
        "bash -euo pipefail -c 'make test'",
        "ls && make 2>&1 test",
        'make test; cd api && ls > "$OUT.go"',
        "make test && git add a.go",
    ],
)
def test_a_command_counts_however_it_is_wrapped(command):
    assert verdicts(TESTS, "edit a.go", command, "git -C . --no-pager commit -m x") == ["kept"]


@pytest.mark.parametrize(
    "command",
    [
        "echo 'make test'",
        'git stash push -m "then; make test"',
        "cat <<EOF\nmake test\nEOF",
        "# make test",
        "command -v make test",
        "cd ../other && make test",
        'cd ../other; for d in *; do cd "$d"; make test; done',
        "d=$(mktemp -d); cd $d; make test",
        "make test && sed -i '' 's/a/b/' b.go",
        "make test; cd api && echo x >> b.go",
        "make test; cat > b.go <<'EOF'\nx\nEOF",
        "make test; echo x | tee b.go",
        'make test; echo x > "$PWD/b.go"',
    ],
)
def test_a_command_that_is_quoted_elsewhere_or_too_early_does_not(command):
    assert verdicts(TESTS, "edit a.go", command, "git commit -m x") == ["broken"]


@pytest.mark.parametrize(
    ("fields", "calls", "expected"),
    [
        (TESTS, "make test|edit a.go|git commit", "broken"),
        (TESTS, "edit a.go|make test|git commit|git commit --amend", "kept"),
        (TESTS, "edit a.go|git commit|edit b/c.go|make test && git commit", "broken kept"),
        (TESTS, "edit README.md|edit /tmp/a.go|edit ../a.go|git commit", ""),
        (TESTS, "edit a.go|cd /tmp/x && git commit|git -C /tmp/x commit|echo git commit", ""),
        (TESTS, "edit a.go|unseen|git commit|edit a.go|git commit", "unknown broken"),
        (TESTS, "unseen|git commit", "unknown"),
        (TESTS, "edit .worktrees/x/a.go|make test|git commit|git -C .worktrees/x commit", "broken"),
        (NOTES, "edit CHANGES.md|edit src/a|git commit|edit src/a|git commit", "kept broken"),
        (NOTES, "edit src/a|git add src CHANGES.md && git commit", "kept"),
        (NOTES, "edit src/a|cd src && echo x >> ../CHANGES.md|git commit", "kept"),
        (NOTES, "edit src/a|edit src/CHANGES.md|cat CHANGES.md|git commit", "broken"),
        (AT_STOP, "stop|edit a.go|stop|stop|edit a.go|make test|stop", "broken kept"),
        (
            'steps: {must: {run: "make"}, before: {run: "git push*"}}',
            "git push|make|git push",
            "broken kept",
        ),
    ],
)
def test_occasions(fields, calls, expected):
    assert verdicts(fields, *calls.split("|")) == expected.split()


def test_each_worktree_is_judged_by_itself_and_another_repository_not_at_all(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "side")
    subprocess.run(["git", "init", "-q", repo.path / "inner"], check=True)
    calls = ("edit inner/a.go", "git -C inner commit", f"edit {tmp_path}/side/a.go", "make test")
    assert verdicts(TESTS, *calls, "git commit", top=str(repo.path)) == []
    assert verdicts(TESTS, *calls, "cd ../side; git commit", top=str(repo.path)) == ["broken"]


@pytest.mark.parametrize(
    ("match", "branch", "command", "is_broken"),
    [
        ('{tool: Bash, subject: "npm *"}', "", "ls && sudo npm", True),
        ('{tool: Bash, subject: "npm *"}', "", "pnpm i; npmx; echo 'run npm i'", False),
        ('{tool: Bash, subject: "sudo *"}', "", "sudo ls", True),
        (
            '{tool: Bash, subject: "git commit*--no-verify*"}',
            "",
            "git commit -m 'no --no-verify'",
            False,
        ),
        ('{tool: Bash, subject: "git branch -D*"}', "", "git branch -d x", False),
        (
            '{tool: Bash, arguments: {command: psql -c "drop table a"}}',
            "",
            'psql -c "drop table a"',
            True,
        ),
        (
            '{tool: Bash, arguments: {command: psql -c "drop table a"}}',
            "",
            'psql -c "select 1"',
            False,
        ),
        ('{tool: Bash, subject: "git commit*", branch: main}', "main", "git commit", True),
        (
            '{tool: Bash, subject: "git commit*", branch: main}',
            "main",
            "git switch -c x && git commit",
            False,
        ),
        (
            '{tool: Bash, subject: "git commit*", branch: main}',
            "main",
            "git checkout a.go; git commit",
            True,
        ),
        (
            '{tool: Bash, subject: "git commit*", branch: main}',
            "x",
            "git checkout main; git commit",
            True,
        ),
        (
            '{tool: Bash, subject: "git push*", unless: {branch: "wip/*"}}',
            "wip/a",
            "git push",
            False,
        ),
        ('{tool: Bash, subject: "git push*", unless: {branch: "wip/*"}}', "", "git push", False),
        ('{tool: Edit, subject: "app/[id]/*"}', "", "edit app/[id]/a/page.tsx", True),
        ('{tool: Edit, subject: "**/lock.json"}', "", "edit lock.json", True),
        ('{tool: Edit, subject: "src/*.{ts,tsx}"}', "", "edit src/a.ts", True),
        ("{tool: Edit, subject: vendor}", "", "edit vendor/a.go", True),
        ("{tool: Edit, subject: vendor}", "", "edit vendors.md", False),
        ('{tool: Edit, subject: "vendor/*"}', "", "echo x > vendor/a", True),
        ('{tool: Edit, subject: "vendor/*"}', "", "git add vendor/a; cat vendor/a > b", False),
    ],
)
def test_bans(match, branch, command, is_broken):
    found = verdicts(f"action: reject\nmatch: {match}", command, branch=branch)
    assert ("broken" in found) == is_broken


def test_the_branch_that_a_log_names_is_not_that_of_another_worktree():
    rule = parsed('action: reject\nmatch: {tool: Bash, subject: "git commit*", branch: main}')[0]
    steps = list(steps_of([call("git commit", f"{TOP}/.claude/worktrees/x", "main")], TOP))
    assert [each.verdict for each in occasions(check_of(rule), steps)] == ["unknown"]


@pytest.mark.parametrize(
    "match",
    [
        "{tool: Read, subject: a}",
        '{tool: Bash, subject: "a && b"}',
        '{tool: Edit, subject: "/etc/*"}',
        "{tool: Bash, where: {timeout: {above: 5}}}",
        '{tool: Bash, subject: "rm *", unless: {source: ci}}',
    ],
)
def test_a_match_that_no_step_can_show_is_no_ban(match):
    assert check_of(parsed(f"action: reject\nmatch: {match}")[0]) is None


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ("{before: stop}", "`steps.must`"),
        ("{must: {run: a}}", "`steps.before` must be stop, or commands"),
        ("{must: {}, before: stop}", "`steps.must` is empty"),
        ("{must: {run: a}, before: {run: []}}", "`steps.before.run` must be a list of commands"),
        ("{must: {run: a}, before: {edit: b}}", "has no field 'edit'"),
        ("{must: {run: a}, before: stop, when: x}", "has no field 'when'. Use must, before, after"),
        ("[a, b]", "`steps` must be a mapping"),
    ],
)
def test_bad_steps_are_named(steps, why):
    rule, [problem] = parsed(f"steps: {steps}")
    assert rule is None and why in problem.message and problem.line == 3


@pytest.mark.parametrize("fields", [TESTS, NOTES, AT_STOP])
def test_steps_are_written_as_they_were_read(fields):
    rule = parsed(fields)[0]
    assert parse_rule("r", dump_rule(rule), "r.yaml") == (rule, [])


def test_the_outline_of_a_command_has_none_of_its_values():
    lines = [
        "TOKEN=swordfish pnpm --filter swordfish test src/a.ts",
        "mysql -u root -p swordfish",
        "curl https://ann:swordfish@example.com",
        "echo swordfish | docker login --password-stdin",
        "python manage.py test",
        "redis-cli auth swordfish; node /home/ann/export.js; git checkout swordfish",
    ]
    found = commands_in(steps_of(map(call, lines), TOP), ["manage.py"])
    bare = {"mysql", "curl", "redis-cli", "node"}
    assert set(found) == {"pnpm * test", "docker login", "python manage.py", "git checkout", *bare}
