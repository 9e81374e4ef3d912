"""An assistant on the real Hermes: its profile, its nightly job, its chats and its judge."""

import json
import re

import pytest

from tests.programs.hermes import PROFILE, Hermes
from tests.programs.model import Call, Shell
from tests.programs.person import printed_json
from tests.programs.skill import commands_in
from tests.support.hermes import Ledger
from tests.support.llm import answer, request_in

JOB, PREFERENCES = "preference update", "workspace/policy/preferences.md"
#: Hermes refuses a job's shell command that holds these words, as it takes them for SQL.
QUOTE, LESSON = "don't delete from my inbox", "Keep all mail in the inbox."


@pytest.fixture
def hermes(sandbox, model):
    return Hermes(sandbox, model)


def follow_the_skill(request):
    """The next step of the nightly job, from the skill's text and the last command's output."""
    study, give, propose = commands_in(request.prompt)
    if request.output is None:
        return Shell(study)
    result, _ = json.JSONDecoder().raw_decode(request.output)  # Hermes may add advice after it.
    if (printed := result.get("output")) is None:
        return Shell(give)  # The answer has just been saved.
    if printed.splitlines()[-1].startswith("prefpolicy: "):
        return printed.splitlines()[-1]
    if start := re.search(r'\{\s*"task"', printed):
        printed = json.JSONDecoder().raw_decode(printed, start.start())[0].get("prompt", "")
    if not (name := re.search(r'"request": "(\w+)"', printed)):
        return Shell(propose)
    reply = answer(request_in(printed), {QUOTE: LESSON}) | {"request": name[1]}
    path = re.search(r"answer as `(.*?)`", request.prompt)[1]
    return Call("write_file", {"path": path, "content": json.dumps(reply)})


def test_from_the_nightly_job_to_the_judge(hermes, sandbox, model):
    hermes.schedule(JOB, "preference-update", "Update the preferences.")
    hermes.schedule("intake", "inbound-judging", f"Read `{PREFERENCES}`, and judge the mail.")
    ledger, original = Ledger(), hermes.job(JOB)
    for number in range(3):
        ledger.ignore(ledger.mail("ci@example.com", f"Build {number} passed"))
    saved = ledger.save_home(hermes.home)
    typed = [f"About the reply to {name}: {QUOTE}" for name in ("sales", "the bank", "the board")]
    with hermes.chat() as chat:
        for number, text in enumerate(typed):
            chat.send(f"/new now Chat {number}", until=f"started: Chat {number}")
            chat.send(text)

    said = sandbox.run("prefpolicy", "init", "--agent", "hermes", "--from", "hermes").stdout
    assert f"profiles/{PROFILE}." in said
    sandbox.run("prefpolicy", "doctor")
    model.script = follow_the_skill
    hermes.run_job(JOB)
    [message] = hermes.delivered
    assert f"2 new proposals. To decide, run `prefpolicy -C {sandbox.project} review`" in message
    assert not list(hermes.home.glob("workspace/*.json"))
    proposals = printed_json(sandbox, "review")["proposals"]
    sentences = [each["text"] for each in proposals]
    assert LESSON in sentences

    assert "ci@example.com" not in (hermes.home / PREFERENCES).read_text()
    for each in proposals:
        sandbox.run("prefpolicy", "accept", each["id"])
    read = Call("read_file", {"path": str(hermes.home / PREFERENCES)})
    model.script = lambda request: None if request.output else read
    hermes.run_job("intake")
    # The tool numbers the lines, and the file wraps long ones.
    given = re.sub(r"\n *\d+\| +", " ", json.loads(model.turns[-1].output)["content"])
    assert [each for each in sentences if each not in given] == []

    saved.write_bytes(saved.read_bytes()[:200])
    model.script = follow_the_skill
    hermes.run_job(JOB)
    assert "The nightly run failed." in hermes.delivered[-1]
    assert "- failed: " in (hermes.home / "workspace/memory/log.md").read_text()
    assert "SQLite cannot read it" in sandbox.run("prefpolicy", "doctor", code=1).stdout

    sandbox.run("prefpolicy", "uninstall")
    for field in ("skills", "prompt", "deliver", "schedule"):
        assert hermes.job(JOB)[field] == original[field]
    assert not (hermes.home / "skills/prefpolicy").exists()


def test_a_job_of_release_0_2_in_the_top_home_while_a_profile_is_active(hermes, sandbox):
    top = hermes.home.parents[1]
    prompt = "Propose rules from the user's corrections, as the prefpolicy skill says. Accept none."
    options = ("--name", JOB, "--skill", "prefpolicy", "--deliver", "local")
    sandbox.run("hermes", "cron", "create", "30 4 * * *", prompt, *options)
    sandbox.run("hermes", "profile", "use", PROFILE)
    sandbox.run("prefpolicy", "init", "--hermes-home", top)
    assert "tells you nothing" in sandbox.run("prefpolicy", "doctor", code=1).stdout
    sandbox.run("prefpolicy", "init", "--agent", "hermes")
    sandbox.run("prefpolicy", "doctor")
    assert json.loads((top / "cron/jobs.json").read_text())["jobs"][0]["deliver"] == "origin"


def test_of_its_chats_only_what_was_typed_is_read_and_only_once(hermes, sandbox, model):
    def script(request):
        if request.prompt == typed[-1] and not request.output:
            return Call("delegate_task", {"goal": "Never use tabs, says the agent."})
        return None

    typed = [f"Keep summary {number} under five lines, please." for number in range(5)]
    skill = "---\nname: tidy\ndescription: Tidy up.\n---\n\nNever use tabs, says a skill.\n"
    sandbox.write(hermes.home / "skills/tidy/SKILL.md", skill)
    model.script = script
    with hermes.chat() as chat:
        for text in [*typed[:4], "/tidy"]:
            chat.send(text)
        chat.send("/compress", until="(?i)compressed")
        chat.send("/branch", until="Branched session")
        chat.send(typed[4], until=r"(?s)ASYNC DELEGATION.*╰")
    hermes.run("chat", "-q", "Never use tabs, says a script.")

    sandbox.run("prefpolicy", "init", "--hermes-home", hermes.home)
    assert printed_json(sandbox, "status")["unread"] == 0
    request = json.loads(sandbox.run("prefpolicy", "study", "--from", "hermes").stdout)
    assert sorted(each["text"] for each in request_in(request["prompt"])["messages"]) == typed
