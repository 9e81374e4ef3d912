"""Only what a person typed is evidence, whether it comes by transcript, flat export or hook."""

import json

import pytest

from tests.support.agents import comment, prompt, rollout, session, write_lines
from tests.support.words import candidates, chat, export, summary

pytestmark = pytest.mark.usefixtures("no_models")
RULE = "Never edit the lock file."
READY = [("ready", 3, RULE)]


@pytest.fixture(params=["claude", "codex", "flat", "hook"])
def arrive(request, repo, tmp_path):
    """The candidates once each text has come, in a conversation of its own, by one road."""

    def arrive(texts):
        for day, text in enumerate(texts, 1):
            if request.param == "hook":
                payload = json.dumps({"prompt": text, "session_id": day})
                repo.run("capture", "--hook", stdin=payload)
            records = rollout(day, text) if request.param == "codex" else session(day, prompt(text))
            write_lines(tmp_path / f"logs/{day}.jsonl", records)
        files = {"hook": [], "flat": [export(tmp_path, chat(*texts))]}
        return summary(candidates(repo.run, "scan", *files.get(request.param, [tmp_path / "logs"])))

    return arrive


def test_plans_and_notices_are_nothing_but_feedback_on_a_plan_counts(arrive):
    openings = [
        "Implement the following plan:",
        "PLEASE IMPLEMENT THIS PLAN:",
        "A previous agent produced the plan below",
        "Operation stopped by hook:",
        "UserPromptSubmit operation blocked by hook:",
        '<scheduled-task name="nightly">',
    ]
    generated = [f"{each}\nAlways use tabs." for each in openings]
    answered = [f"{generated[0]}\n\nUser feedback on this plan: {RULE}"]
    assert arrive(generated * 3 + answered * 3) == READY


@pytest.mark.parametrize(
    "frame",
    [
        "We get this error:\n```\n{}\n```\nHow do I solve it? Always keep your answer brief.",
        "Here is what the build tool says: {} failed. Always keep your answer brief.",
    ],
)
def test_a_frame_around_varying_text_is_a_template_and_a_rider_is_not(arrive, frame):
    riders = [f"Look at the {name} page. {RULE}" for name in ("login", "billing", "search")]
    assert arrive([frame.format(f"E{number}") for number in range(3)] + riders) == READY


def scan_logs(cli, tmp_path, make):
    files = [write_lines(tmp_path / f"{day}.jsonl", make(day)) for day in (1, 2, 3)]
    return summary(candidates(cli, "scan", *files))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [({"entrypoint": "sdk-cli"}, []), ({"entrypoint": "cli", "promptSource": "sdk"}, READY)],
)
def test_a_headless_claude_session_is_no_person(cli, tmp_path, fields, expected):
    assert scan_logs(cli, tmp_path, lambda day: session(day, prompt(RULE, **fields))) == expected


def test_the_hook_knows_a_headless_session(repo, tmp_path):
    transcript = write_lines(tmp_path / "s.jsonl", session(1, prompt("go", entrypoint="sdk-py")))
    payload = {"prompt": RULE, "session_id": "s1"}
    repo.run("capture", "--hook", stdin=json.dumps(payload | {"transcript_path": str(transcript)}))
    headless = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    repo.run("capture", "--hook", stdin=json.dumps(payload), env=headless)
    assert candidates(repo.run, "scan") == []


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ({"thread_source": "automation"}, []),
        ({"source": {"internal": "memory"}}, []),
        ({"thread_source": "user"}, READY),
    ],
)
def test_a_codex_run_counts_only_if_a_person_started_it(cli, tmp_path, meta, expected):
    assert scan_logs(cli, tmp_path, lambda day: rollout(day, RULE, **meta)) == expected


def test_a_prompt_typed_mid_turn_is_read_unless_it_was_taken_back(cli, tmp_path):
    def queue(operation, **fields):
        return {"type": "queue-operation", "operation": operation, **fields}

    records = [
        prompt("go"),
        *(queue("enqueue", content="Never use tabs."), queue("popAll")),
        *(queue("enqueue", content="next"), queue("enqueue", content=RULE)),
        *(queue("dequeue"), queue("remove"), queue("enqueue", content="Never use spaces.")),
    ]
    assert scan_logs(cli, tmp_path, lambda day: session(day, *records)) == READY


def test_a_typed_answer_is_read_and_a_chosen_option_is_not(cli, tmp_path):
    result = {
        "questions": [{"question": "How?", "options": [{"label": "Always use tabs"}]}],
        "answers": {"How?": "Always use tabs", "And?": f"Always use tabs, {RULE}"},
    }
    record = prompt([{"type": "tool_result", "content": "answered"}], toolUseResult=result)
    assert scan_logs(cli, tmp_path, lambda day: session(day, record)) == READY


def reviews(tmp_path, text, *others, **fields):
    comments = [comment(number, number, text, **fields) for number in (1, 2, 3)]
    return write_lines(tmp_path / "reviews.json", [[*comments, *others]])


@pytest.mark.parametrize(
    "text",
    [
        "I left some small notes inline.",
        "Nit (see [the formatter](https://example.com/fmt)): extra space",
        "Thanks, always a pleasure. Great work!",
    ],
)
def test_a_reviewers_courtesies_are_nothing(cli, tmp_path, text):
    assert candidates(cli, "scan", reviews(tmp_path, text)) == []


@pytest.mark.parametrize("lead_in", ["@copilot ", "[nit] ", "**nit (style):** @claude, "])
def test_a_lead_in_does_not_hide_a_review_comment(cli, tmp_path, lead_in):
    assert summary(candidates(cli, "scan", reviews(tmp_path, lead_in + RULE))) == READY


def test_a_maintainer_without_standing_can_be_named(repo, tmp_path):
    file = reviews(tmp_path, RULE, login="Lead", standing="CONTRIBUTOR")
    result = repo.run("scan", file)
    assert "by lead" in result.stderr and "--reviewer LOGIN" in result.stderr
    assert summary(candidates(repo.run, "scan", file, "--reviewer", "lead")) == READY
    with (repo.path / "policy/config.yaml").open("a") as config:
        config.write("reviewers: [LEAD]\n")
    assert summary(candidates(repo.run, "scan", file)) == READY


def test_an_authors_reply_on_their_own_pull_request_does_not_count(cli, tmp_path):
    pull = comment(9, 3, "Always squash.", head={}, base={})
    file = reviews(tmp_path, RULE, pull, in_reply_to_id=7)
    assert [each["count"] for each in candidates(cli, "scan", file)] == [2]


def test_a_slash_command_is_no_prompt_to_the_hook(repo):
    repo.run("capture", "--hook", stdin=json.dumps({"prompt": f"/review it. {RULE}"}))
    assert candidates(repo.run, "scan") == []
