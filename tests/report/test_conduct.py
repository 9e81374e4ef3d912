"""What the report says that a coding agent did, going by its logs."""

import json
import shutil
from itertools import count

import pytest

from tests.report.story import day, remarks
from tests.support.agents import prompt, write_lines

TEXT = "Run the tests before committing."
STEPS = "{after: {edit: ['**/*.go']}, must: {run: ['make test*']}, before: {run: ['git commit*']}}"
BAN = {"action": "reject", "match": "{tool: Bash, subject: 'npm *'}"}
EDIT = ("Edit", {"file_path": "main.go"})
BROKEN, KEPT = [EDIT, "git commit -m hunter2"], [EDIT, "make test", "git commit -m ok"]
UNKNOWN = [("Task", {"subagent_type": "general-purpose"}), "git commit -m ok"]
_ids = count()


@pytest.fixture
def logs(story, tmp_path):
    """Writes a session for each of `days`, and returns their folder."""
    folder = tmp_path / "ann-private"

    def write(calls, days, name=None):
        for offset in days:
            session = f"s{next(_ids)}"
            records = [prompt("Add a page")]
            for call in calls:
                tool, given = ("Bash", {"command": call}) if isinstance(call, str) else call
                use = {"type": "tool_use", "id": f"t{next(_ids)}", "name": tool, "input": given}
                records.append({"type": "assistant", "message": {"content": [use]}})
                records.append(prompt([{"type": "tool_result", "tool_use_id": use["id"]}]))
            shared = {"sessionId": session, "cwd": str(story.repo.path), "timestamp": day(offset)}
            records = [shared | {"uuid": f"u{next(_ids)}"} | each for each in records]
            write_lines(folder / f"{name or f'day{offset}'}.jsonl", records)
        return folder

    return write


def only(story, *args):
    [rule] = story.repo.json("report", *args)["rules"]
    return rule


def counts(rule, period="after"):
    return tuple(rule["occasions"][period][key] for key in ("broken", "total", "unknown"))


def test_every_view_says_how_often_it_was_broken_and_where(story, logs, tmp_path):
    story.rule("tests", TEXT, steps=STEPS)
    logs(BROKEN, [-5, 1, 2, 3, 4]), logs(KEPT, [5])
    folder, page = logs(UNKNOWN, [6]), tmp_path / "report.html"

    rule = only(story, folder)
    table = story.repo.run("report", folder, "--html", page).stdout
    markdown = story.repo.run("report", folder, "--format", "markdown").stdout

    assert (rule["verdict"], counts(rule), counts(rule, "before")) == (
        "recurring",
        (4, 6, 1),
        (1, 1, 0),
    )
    assert "prefpolicy graduate tests" in rule["next"]
    assert rule["occasions"]["latest"] == [
        {"time": day(offset), "place": f"{folder / f'day{offset}.jsonl'}:4"} for offset in (4, 3, 2)
    ]
    for view in (table, markdown, page.read_text("utf-8")):
        assert "Broken in 4 of 6 commits since it was merged (1 could not be judged)." in view
        assert "day4.jsonl:4" in view
        assert "hunter2" not in view
        assert ("ann-private" in view) == (view is table)
    assert not list(story.repo.path.rglob("occasions.json"))


@pytest.mark.parametrize("format", [[], ["--json"], ["--format", "markdown"]])
def test_a_workflow_is_told_of_no_log(story, logs, tmp_path, format):
    story.rule("tests", TEXT, steps=STEPS)
    page, forge = tmp_path / "report.html", {"GITHUB_ACTIONS": "true"}
    result = story.repo.run("report", logs(BROKEN, [1]), *format, "--html", page, env=forge)
    for view in (result.stdout, page.read_text("utf-8")):
        assert "1 of 1 commit" in view
        assert "day1" not in view


def test_without_logs_it_says_how_to_give_them(story):
    story.rule("tests", TEXT, steps=STEPS)
    printed = story.repo.run("report").stdout
    assert "--from all" in printed
    assert "0 of 0" not in printed


def test_another_projects_rule_is_not_replayed(story, logs):
    story.rule("tests", TEXT, steps=STEPS, scope="elsewhere")
    assert only(story, logs(BROKEN, [1, 2, 3]))["occasions"] is None


def test_a_command_in_a_rule_stays_text(story, logs, tmp_path):
    command = "ship '`<b>|@ann'"
    steps = {"must": {"run": ["make"]}, "before": {"run": [command, "deploy *"]}}
    story.rule("ship", TEXT, steps=json.dumps(steps))
    page = tmp_path / "report.html"
    shown = story.repo.run("report", logs(["deploy"], [1]), "--format", "markdown", "--html", page)
    assert r"1 of 1 run of `ship '<b>\|@ann'` or `deploy` |" in shown.stdout
    assert "ship &#39;&lt;b&gt;" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("broken", "kept", "verdict"),
    [
        ([], [1, 2, 9], "working"),
        ([], [1, 2, 3], "too-early"),
        ([], [1, 9], "too-early"),
        ([1], [2, 3, 9], "too-early"),
        ([1, 2, 3], range(4, 24), "recurring"),
        ([1, 2, 3], range(4, 64), "working"),
    ],
)
def test_the_verdict_on_steps(story, logs, broken, kept, verdict):
    story.rule("tests", TEXT, steps=STEPS)
    logs(BROKEN, broken), logs(UNKNOWN, [70, 71])
    assert only(story, logs(KEPT, kept))["verdict"] == verdict


@pytest.mark.parametrize(
    ("broken", "verdict"), [([], "too-early"), ([-3, -2, -1], "working"), ([1, 2, 3], "recurring")]
)
def test_a_ban_works_only_if_it_was_broken_before(story, logs, broken, verdict):
    story.rule("npm", "Do not use npm.", enforced="true", **BAN)
    logs(["npm install"], broken)
    rule = only(story, logs(["ls; pwd"] * 20, [8, 9]))
    assert rule["verdict"] == verdict
    assert counts(rule)[1] == 80 + sum(offset > 0 for offset in broken)
    assert "render" not in rule["next"]


def test_unread_messages_do_not_hide_what_the_logs_show(story, logs):
    story.rule("tests", TEXT, steps=STEPS, worded_by="model")
    env = {"PREFPOLICY_LLM": "cmd:false"}
    [rule] = story.repo.json("report", logs(KEPT, [1, 2, 9]), env=env)["rules"]
    assert (rule["verdict"], bool(rule["unread"])) == ("working", True)


def test_steps_restart_nothing_and_a_reminder_is_compared_with_the_words(story, logs):
    logs(BROKEN, [-40, -20, -15, -5])
    folder, date = logs(KEPT, [1, 2, 9]), day(-30)[:10]
    story.rule("tests", TEXT, merged=-30)
    story.rule("tests", TEXT, merged=-10, date=date, steps=STEPS)
    rule = only(story, folder)
    assert (rule["since"], counts(rule)) == (day(-30), (3, 6, 0))

    story.rule("tests", TEXT, date=date, steps=STEPS, enforced="remind")
    rule = only(story, folder)
    assert (rule["verdict"], counts(rule, "before")) == ("working", (4, 4, 0))
    assert rule["occasions"]["summary"] == (
        "Broken in 0 of 3 commits since it was enforced. "
        "Broken in 3 of 3 commits from its merge until then."
    )

    story.rule("tests", "Test first.", merged=5, date=date, steps=STEPS, enforced="remind")
    assert "0 of 1 commit since it was last changed" in only(story, folder)["occasions"]["summary"]


class TestStatus:
    def test_a_broken_rule_is_suggested_until_it_is_graduated(self, story, logs):
        story.rule("tests", TEXT, steps=STEPS)
        story.repo.run("propose", logs(BROKEN, [1, 2, 3]))
        line = "tests: broken in 3 of 3 commits. Try `prefpolicy graduate tests`."
        assert line in story.repo.run("status").stdout
        story.repo.run("graduate", "tests")
        assert story.repo.json("status")["recurring"] == []

    def test_a_rule_from_chat_is_suggested(self, story):
        story.rule("tests", TEXT)
        story.repo.run("propose", story.export(remarks(TEXT, [1, 2, 3])))
        assert [each["id"] for each in story.repo.json("status")["recurring"]] == ["tests"]
        advice = only(story)["next"]
        assert "names a command or a file, enforce it: `prefpolicy graduate tests`" in advice

    def test_a_hand_written_line_is_suggested_until_it_is_graduated(self, story):
        story.at(0)
        story.repo.write("CLAUDE.md", f"# Notes\n\n- {TEXT} Keep commits small.\n")
        story.repo.git("add", "CLAUDE.md")
        story.repo.git("commit", "-qm", "Add notes")
        story.repo.run("propose", story.export(remarks(TEXT, [1, 2, 3])))
        for command in ("report", "status"):
            assert "prefpolicy graduate CLAUDE.md:3" in story.repo.run(command).stdout
        story.repo.run("graduate", "CLAUDE.md:3", "--must-run", "make", "--before", "git commit*")
        assert story.repo.json("status")["recurring"] == []
        story.repo.run("accept", *story.repo.proposals())
        assert story.repo.json("status")["recurring"] == []


class TestKeptCounts:
    @pytest.fixture
    def kept(self, story):
        story.rule("tests", TEXT, steps=STEPS)
        return story.repo.path / ".git/prefpolicy/occasions.json"

    def test_they_outlive_the_logs_and_hold_no_command(self, story, logs, kept):
        folder = logs(BROKEN, [1, 2])
        story.repo.run("propose", folder, "--dry-run")
        assert not kept.exists()
        story.repo.run("propose", folder)
        shutil.rmtree(folder)
        story.repo.run("propose", logs(KEPT, [3]))
        story.repo.run("uninstall")
        assert counts(only(story)) == (2, 3, 0)
        assert not any(word in kept.read_text("utf-8") for word in ("hunter2", "main.go"))

    def test_copies_and_a_log_that_grows_count_once(self, story, logs, kept):
        folder = logs(BROKEN + KEPT, [1])
        lines = (log := folder / "day1.jsonl").read_text("utf-8").splitlines(keepends=True)
        log.write_text("".join(lines[:5]), "utf-8")
        story.repo.run("propose", folder)
        assert counts(only(story)) == (1, 1, 0)
        log.write_text("".join(lines), "utf-8")
        # This copy lacks the run of the tests.
        (folder / "z.jsonl").write_text("".join(lines[:7] + lines[9:]), "utf-8")
        assert counts(only(story, folder)) == (1, 2, 0)

    def test_a_later_session_may_overwrite_the_file(self, story, logs, kept):
        story.repo.run("propose", logs(BROKEN, [1], "latest"))
        story.repo.run("propose", logs(KEPT, [2], "latest"))
        assert counts(only(story)) == (1, 2, 0)

    def test_a_changed_rule_is_counted_afresh(self, story, logs, kept):
        story.repo.run("propose", folder := logs(KEPT, [1]))
        story.rule("tests", TEXT, steps=STEPS.replace("make test", "make check"))
        assert (counts(only(story)), counts(only(story, folder))) == ((0, 0, 0), (1, 1, 0))

    def test_a_piped_log_is_not_replayed(self, story, logs, kept):
        log = (logs(BROKEN, [1]) / "day1.jsonl").read_text("utf-8")
        [rule] = story.repo.json("report", "-", stdin=log)["rules"]
        assert "name their files" in rule["occasions"]["summary"]

    @pytest.mark.parametrize(
        "damage", ["{", "[]", '{"logs": {"a": 1}}', '{"logs": {"a": {"found": {"b": [[1]]}}}}']
    )
    def test_after_damage_the_logs_are_read_again(self, story, logs, kept, damage):
        story.repo.run("propose", folder := logs(BROKEN, [1]))
        kept.write_text(damage, "utf-8")
        story.repo.run("propose", folder)
        assert counts(only(story)) == (1, 1, 0)

    def test_erasing(self, story, logs, kept):
        story.repo.run("propose", folder := logs(BROKEN, [1, 5, 6]))
        old = ("erase", "--before", day(3)[:10])
        assert story.repo.json(*old, "--dry-run")["occasions"] == 1
        assert counts(only(story)) == (3, 3, 0)
        story.repo.run(*old)
        assert "day1" not in kept.read_text("utf-8")
        assert counts(only(story, folder)) == (2, 2, 0)
        story.repo.run("erase", "--source", folder / "day5.jsonl")
        assert (counts(only(story)), counts(only(story, folder))) == ((1, 1, 0), (2, 2, 0))


def test_a_ban_on_a_branch_works_if_commits_are_made_elsewhere(story, logs):
    match = "{tool: Bash, subject: 'git commit*', branch: main}"
    story.rule("branch", "Never commit to main.", action="reject", match=match)
    rule = only(story, logs(["git switch -c x", "git commit"], [1, 5, 9]))
    assert (rule["verdict"], counts(rule)) == ("working", (0, 3, 0))
