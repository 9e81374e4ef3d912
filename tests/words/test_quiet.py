"""Offline, only an instruction that stands by itself and was plainly repeated is proposed."""

import pytest

from tests.support.words import candidates, chat, export, said, summary


def ready(found):
    return [each["text"] for each in found if each["status"] in ("ready", "proposed")]


@pytest.mark.parametrize(
    "text",
    [
        "use pnpm",
        "No emojis",
        "keep commit messages short",
        "squash commits before merging",
        "can you update the changelog?",
        "Antworte auf Deutsch",
        "Не используй сокращения",
        "Bitte immer Tests schreiben",
        "Никогда не удаляй мои файлы",
        "请用中文回答",
        "ファイルを勝手に消さないで",
        "이모지 쓰지 마세요",
        "لا تستخدم الرموز التعبيرية",
    ],
)
def test_a_short_instruction_typed_three_times_is_ready(scan, text):
    assert [(each["status"], each["count"]) for each in scan(chat(text) * 3)] == [("ready", 3)]


@pytest.mark.parametrize(
    "text",
    [
        "continue",
        "commit and push",
        "fix the failing build",
        "what's next?",
        "继续",
        "Nie działa",
        "ça ne marche toujours pas",
        "всегда падает тест",
        "总是报错",
    ],
)
def test_task_talk_is_nothing_however_often(scan, text):
    assert scan(chat(text) * 5) == []


@pytest.mark.parametrize(
    "text",
    [
        "you're changing the shared checkout, not the worktree",
        "Explain the two options. Don't write code.",
        "Review the diff. Don't touch the tests.",
        "don't change anything",
        "use the other one",
    ],
)
def test_what_does_not_stand_by_itself_is_not_proposed(scan, text):
    assert ready(scan(chat(text) * 3)) == []


def test_a_held_reproach_can_be_reworded(repo, propose):
    [held] = propose(chat("you're changing the shared checkout, not the worktree") * 3)
    assert held["status"] == "held" and "add TEXT --from ID" in held["reason"]
    repo.run("add", "Work in the worktree.", "--from", held["id"])
    assert summary(candidates(repo.run, "scan")) == [("known", 3, "Work in the worktree.")]


def test_requirements_that_share_a_subject_are_no_rule(cli, tmp_path, models):
    rows = chat(
        "Avoid changing closed invoices.",
        "In the admin area, do not allow changing closed invoices.",
        "Closed invoices should show a lock icon, not a pencil.",
    )
    assert ready(candidates(cli, "scan", export(tmp_path, rows))) == []


@pytest.mark.parametrize(
    "text",
    [
        "I prefer to finish the migration first, then look at the tests",
        "I prefer Variant 3 I think.",
        "I don't really like my commute.",
        "I want pizza on Friday",
        "Always show the sidebar on desktop",
        "Fix the chart. Never show zero values.",
    ],
)
def test_a_passing_taste_is_no_rule(scan, text):
    assert ready(scan(chat(text))) == []


@pytest.mark.parametrize(
    "text",
    ["Never use adverbs", "Always use Oxford comma", "I like when you explain your reasoning"],
)
def test_a_whole_message_can_state_a_rule_and_ranks_behind_what_recurs(scan, text):
    found = scan(chat(text) + chat("use pnpm") * 3)
    assert ready(found) == ["Use pnpm.", f"{text}."] and found[1]["reason"] == "stated outright"


@pytest.mark.parametrize("text", ["super wordy", "Solid wall of text"])
def test_a_complaint_with_a_word_of_praise_is_a_complaint(scan, text):
    [rule] = ready(scan(said(text, event_type="feedback", kind="summary") * 3))
    assert rule.startswith("Be more concise")


@pytest.mark.parametrize("engine", ["models", "no_models"])
@pytest.mark.parametrize(
    ("active", "remark"),
    [
        ("Never force push to main.", "Never force push"),
        ("Do not schedule meetings before 10.", "No meetings during lunch"),
        ("Keep emails short.", "Keep email subject lines short"),
    ],
)
def test_a_rule_on_a_nearby_subject_is_named_and_does_not_cover(
    repo, tmp_path, request, engine, active, remark
):
    request.getfixturevalue(engine)
    repo.commit_rule("nearby", active)
    [found] = candidates(repo.run, "scan", export(tmp_path, chat(remark) * 3))
    assert (found["status"], found["reason"]) == ("ready", "near the rule nearby")


def test_a_rule_covers_a_narrower_remark(repo, propose):
    repo.commit_rule("force", "Never force push.")
    assert summary(propose(chat("don't force push to main") * 3)) == [
        ("known", 3, "Never force push.")
    ]


@pytest.mark.parametrize(
    "reverse",
    [
        "Python files use tabs and Go files use spaces",
        "Go files use spaces and Python files use tabs",
        "Use spaces for Go files, tabs for Python files",
    ],
)
def test_values_that_change_places_contradict(repo, tmp_path, models, reverse):
    repo.commit_rule("indent", "Python files use spaces and Go files use tabs")
    [found] = candidates(repo.run, "scan", export(tmp_path, said(reverse) * 3))
    assert (found["status"], found["reason"]) == ("held", "contradicts the stated rule indent")
    repo.commit_rule("reverse", reverse)
    problems = repo.json("check", "--semantic", code=None)["problems"]
    assert [each["code"] for each in problems] == ["contradiction"]


def test_a_projects_rule_does_not_cover_corrections_without_a_project(repo, propose):
    repo.commit_rule("pnpm", "Use pnpm, not npm.", scope="web")
    [found] = propose(chat("use pnpm, not npm") * 3)
    assert (found["status"], found["scope"]) == ("proposed", "global")
