import json

import pytest

from prefpolicy.measure.eval.case import Expectation, Reply
from tests.eval.scripts import kept, proposed
from tests.support.exports import corrections

INSTALLER = 'reply(text="Run pnpm install." if "pnpm" in policy else "Run npm install.")'


@pytest.fixture
def pnpm(repo):
    repo.commit_rule("pnpm", "Use pnpm, not npm.")
    return lambda *args, **options: repo.run("eval", "pnpm", *args, **options)


@pytest.mark.parametrize(
    ("expect", "text", "met"),
    [
        ({"excludes": ("npm",)}, "Run `pnpm i`", True),
        ({"excludes": ("npm",)}, "Run _NPM_.", False),
        ({"contains": ("pnpm add", "-D")}, "pnpm\n add -D x", True),
        ({"contains": ("pnpm", "yarn")}, "pnpm", False),
        ({"contains": ("敬語",)}, "常に敬語を使う", True),
        ({"excludes": ("—",)}, "this—that", False),
        ({"matches": (r"^\d+$",)}, "a1", False),
    ],
)
def test_expectations_of_text(expect, text, met):
    assert Expectation(**expect).is_met(Reply(text=text)) is met


def test_expected_arguments_may_be_absent_or_in_any_order():
    expect = Expectation(arguments={"cc": ["a", "b"], "force": None})
    assert expect.is_met(Reply(arguments={"cc": ["b", "a"], "other": 1}))
    assert not expect.is_met(Reply(arguments={"cc": ["a", "b"], "force": True}))


def test_printed_cases_give_the_same_result_as_built_ones(repo, scripts):
    odd = corrections("ci@example.com", 1, start=9, subject='no: "[1]" # é')
    rule = proposed(repo, corrections("ci@example.com") + odd + kept("ann@example.com"))
    file = repo.write("cases.yaml", repo.run("eval", rule, "--print-cases").stdout)
    run = ("eval", rule, "--agent", scripts.command())
    assert repo.json(*run, "--cases", file) == repo.json(*run)


def test_a_file_may_be_json_lines(repo, pnpm, scripts):
    lines = (json.dumps({"input": task, "expect": {"excludes": "npm"}}) for task in "ab")
    file = repo.write("cases.jsonl", "\n".join(lines))
    assert "2 fixed" in pnpm("--cases", file, "--agent", scripts.command(INSTALLER)).stdout
    assert scripts.requests()[0]["case"] == {"prompt": "a"}


def test_a_file_may_name_actions_as_an_agent_may(repo, pnpm):
    file = repo.write(
        "cases.yaml", "- {input: a, expect: {action: keep}}\n- {input: b, expect: {action: low}}"
    )
    cases = json.loads(pnpm("--cases", file, "--print-cases", "--json").stdout)["cases"]
    assert [case["expect"]["action"] for case in cases] == [
        ["priority:high", "priority:medium", "priority:low"],
        "priority:low",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must hold a list"),
        ("- [", "cases.yaml:"),
        ("- hello", "case 1: it must be a mapping"),
        ("- expect: {contains: a}", "`input` must be a prompt"),
        ("- {input: a, expect: {contain: b}}", "no field 'contain'"),
        ("- {input: a, expect: {contains: 3}}", "in quotes"),
        ("- {input: a, expect: {matches: '('}}", "not a regular expression"),
        ("- {input: a, expect: {action: archive}}", "not among its `actions`"),
        ("- {input: a}\n- {input: a}", "case 2: it asks the same as case 1"),
        ("- {input: a}", "Give --judge"),
    ],
)
def test_a_bad_file_is_refused_before_any_run(repo, pnpm, scripts, text, message):
    file = repo.write("cases.yaml", text)
    assert message in pnpm("--cases", file, "--agent", scripts.command(), code=2).stderr
    assert scripts.requests() == []


def test_a_judge_decides_free_text_without_knowing_the_side(repo, scripts):
    said = {"event_type": "correction", "text": "Use pnpm, not npm."}
    rows = [said | {"id": n, "subject": f"Add {n}"} for n in ("react", "vite", "zod")]
    run = ("eval", proposed(repo, rows), "--agent", scripts.command(INSTALLER))
    assert "Give --judge" in repo.run(*run, code=2).stderr
    judge = scripts.command('reply(**{"pass": "pnpm" in request["reply"]["text"]})', "judge")
    assert repo.json(*run, "--judge", judge)["fixed"] == 3
    assert "pnpm" not in json.dumps([each["case"] for each in scripts.requests()])
    request = scripts.requests("judge")[0]
    assert list(request) == ["protocol", "case", "reply", "criterion"]
    assert "pnpm" in request["criterion"]

    unsure = scripts.command('reply(**{"pass": "maybe"})', "judge")
    assert "the judge gave `pass` as" in repo.run(*run, "--judge", unsure, code=1).stdout


def test_a_draft_is_sent_without_the_person_s_version(repo, scripts):
    drafts = [f"We will circle back on the {topic} next week." for topic in ("plan", "bill", "map")]
    rows = [
        {
            "event_type": "revision",
            "before_json": json.dumps(draft),
            "after_json": json.dumps(draft.replace("circle back", "report")),
        }
        for draft in drafts
    ]
    cases = repo.json("eval", proposed(repo, rows), "--print-cases")["cases"]
    assert sorted(case["input"]["draft"] for case in cases) == sorted(drafts)
    assert "report" not in json.dumps([case["input"] for case in cases])


def test_a_correction_without_its_task_is_no_case(repo, scripts):
    said = {"event_type": "correction", "text": "Use pnpm, not npm.", "title": "Use pnpm, not npm."}
    rule = proposed(repo, [said | {"id": number} for number in (1, 2, 3)])
    assert "gives no case" in repo.run("eval", rule, "--print-cases", code=2).stderr
