"""Payment data, passwords and home folders reach no branch, no commit and no model."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from prefpolicy.policy import policy
from prefpolicy.text import secret_shapes
from tests.support import agents, logs
from tests.support.llm import answer, own_home, study
from tests.support.repo import write_csv

__all__ = ["own_home"]
pytestmark = pytest.mark.usefixtures("no_models")
FORMAT_3 = Path(__file__).parents[1] / "compat/format-3/private"
SAID = {
    "4111": "Always pay with card 4111 1111 1111 1111",
    "0532": "Always send refunds to DE89 3704 0044 0532 0130 00",
    "swordfish": "Always log in with password: swordfish for now",
    "battery": "Always unlock it with the passphrase correct horse battery staple",
    "e89b": "Always use API key #1\n123e4567-e89b-42d3-a456-426614174000",
}


def in_git(repo):
    return repo.git("for-each-ref") + repo.git("log", "--all", "-p")


def in_store(repo):
    files = (repo.path / ".git/prefpolicy").rglob("*")
    return b"".join(each.read_bytes() for each in files if each.is_file()).decode("latin-1")


def leaked(text):
    """A hash may hold four digits by chance, so those are looked for with their neighbours."""
    marks = ("4111 1111", "4111-1111", "0044 0532", "0044-0532", "swordfish", "battery", "-e89b-")
    return [each for each in marks if each in text]


@pytest.mark.parametrize("road", ["log", "hook", "capture", "export"])
def test_what_is_said_three_times_is_redacted_on_every_road(repo, tmp_path, road):
    said = list(enumerate([*SAID.values()] * 3, 1))
    repo.git("config", "prefpolicy.llm", "cmd:false")
    files = []
    for day, text in said:
        if road == "log":
            files.append(logs.claude(tmp_path, repo.path, day, text))
        elif road == "hook":
            repo.run("capture", "--hook", stdin=json.dumps({"prompt": text, "session_id": day}))
        elif road == "capture":
            repo.run("capture", text)
    if road == "export":
        rows = [{"event_type": "correction", "item_id": n, "text": text} for n, text in said]
        files.append(write_csv(tmp_path / "audit.csv", rows))
    sent = json.dumps(study(repo, *files))
    shown = repo.run("propose", "--llm", "none").output
    assert sent.count("[REDACTED]") >= len(said)
    assert leaked(sent + shown + in_git(repo) + in_store(repo)) == []


@pytest.mark.parametrize("text", SAID.values(), ids=SAID)
def test_a_person_cannot_put_it_in_a_rule(repo, text):
    for _ in range(3):
        repo.run("capture", logs.SAID)
    repo.run("propose")
    text = text.replace("\n", " ")
    for command in (("add", text), ("accept", "always-use-pnpm", "--text", text)):
        result = repo.run(*command, code=2)
        assert "looks like a secret" in result.output and not leaked(result.output)
    assert leaked(in_git(repo)) == []


def test_a_settings_key_gives_its_value_away(repo):
    assert "looks like a secret" in repo.run("set", "db.password", "swordfish", code=2).output


def test_a_model_cannot_either(repo):
    for _ in range(3):
        repo.run("capture", "which card did you pay with?")
    request = json.loads(repo.run("study").stdout)
    reply = json.dumps(answer(request, {"card": SAID["4111"]}))
    assert "holds a secret" in repo.run("study", "--answer", "-", stdin=reply, code=2).output
    repo.run("propose")
    assert leaked(in_git(repo) + in_store(repo)) == []


def test_a_rule_that_is_in_force_stays_so_with_a_warning_and_is_sent_to_no_model(repo):
    repo.commit_rule("card", SAID["4111"])
    assert repo.active() == ["card"]
    assert [(one["code"], one["level"]) for one in repo.json("check")["problems"]] == [
        ("secret", "warning")
    ]
    repo.run("add", "Indent with tabs.")
    repo.run("capture", "Always pay with the card")
    assert leaked(json.dumps(study(repo))) == []


def test_a_proposal_from_before_it_was_known_is_not_accepted_and_is_withdrawn(repo):
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr(secret_shapes, "payment_numbers", lambda _: ())
        repo.run("add", SAID["4111"], "--propose")
    policy._parse.cache_clear()
    assert "looks like a secret" in repo.run("accept", "always-pay", code=1).output
    assert "it holds a secret" in repo.run("propose").output and repo.proposals() == []


def test_a_store_of_format_3_is_redacted_again(repo):
    private = shutil.copytree(FORMAT_3, repo.path / ".git/prefpolicy", dirs_exist_ok=True)
    with closing(sqlite3.connect(private / "evidence.sqlite3")) as db, db:
        db.execute("UPDATE events SET subject = ? WHERE type = 'ignored'", [SAID["4111"]])
        db.execute("UPDATE items SET subject = ? WHERE outcome = 'ignore'", [SAID["4111"]])
        db.execute("UPDATE messages SET context = ?", [SAID["0532"]])
        db.execute("UPDATE quotes SET quote = 'swordfish', excerpt = ?", [SAID["swordfish"]])
        db.execute("UPDATE lessons SET text = ?", [SAID["battery"]])
    for file in private.glob("spool/*"):
        file.write_text(file.read_text().replace("Always use pnpm here, not npm.", SAID["4111"]))
    sent = json.dumps(study(repo))
    repo.run("propose")
    assert "[REDACTED]" in sent and leaked(sent + in_git(repo) + in_store(repo)) == []


def echo(request):
    """A model that words a lesson just as it was said."""
    return answer(request, request.get("messages") and {"tests": request["messages"][0]["text"]})


def corrected_three_times(repo, path, with_model):
    said = f"Always run the tests with {path}"
    for _ in range(3):
        repo.run("capture", said)
    if with_model:
        study(repo, reply=echo)
    [found] = repo.json("propose")["candidates"]
    return found


@pytest.mark.parametrize("with_model", [False, True])
def test_a_path_into_the_repository_becomes_relative(repo, with_model):
    found = corrected_three_times(repo, repo.path / ".venv/bin/python", with_model)
    assert found["text"] == "Always run the tests with .venv/bin/python"
    assert repo.proposals() == [found["id"]] and repo.path.parent.name not in in_git(repo)


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize(
    "path",
    ["/Users/zoe/shop/.venv/bin/python", "/home/zoe/bin/python", r"C:\Users\Zoe Li\py\python.exe"],
)
def test_another_path_into_a_home_folder_is_held_and_is_not_in_the_id(repo, path, with_model):
    found = corrected_three_times(repo, path, with_model)
    assert (found["status"], repo.proposals()) == ("held", [])
    assert "home folder" in found["reason"] and "zoe" not in found["id"]
    repo.run("add", "Run the tests with .venv/bin/python", "--from", found["id"])
    assert "zoe" not in in_git(repo).lower()


def test_nor_does_a_home_folder_go_into_a_rules_conditions(repo, tmp_path):
    for day in (1, 2, 3):
        call = {"command": f"/home/zoe/bin/deploy --now {day}"}
        records = agents.session(day, *agents.refused("Never run the deploy script.", given=call))
        repo.run("propose", agents.write_lines(tmp_path / f"{day}.jsonl", records))
    assert "zoe" not in in_git(repo)
    assert [each["status"] for each in repo.json("scan")["candidates"]] == ["held"]
