"""A review bot can have an ordinary member's account."""

import json

import pytest

from tests.support.agents import comment, write_lines
from tests.support.llm import study

pytestmark = pytest.mark.usefixtures("no_models", "user")


def comments(folder, bot):
    said = {"ann": "Always use pnpm here, not npm.", bot: "Always add a docstring."}
    found = [
        comment(f"{login}{n}", n, text, login) for login, text in said.items() for n in (1, 2, 3)
    ]
    return write_lines(folder / "comments.jsonl", found)


@pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "on a fresh runner"])
def test_the_config_leaves_it_out_and_its_proposal_is_withdrawn(repo, tmp_path, is_stored):
    export = comments(tmp_path, "Argus")
    repo.run("propose", export)
    assert len(repo.proposals()) == 2
    config = repo.path / "policy/config.yaml"
    config.write_text(f"{config.read_text()}bots: [argus]\n")
    repo.git("commit", "-qam", "Name the bot")
    if not is_stored:
        (repo.path / ".git/prefpolicy/evidence.sqlite3").unlink()
    result = repo.run("propose", *[export] * (not is_stored))
    assert result.stderr.count("comments of the bot argus") == 1
    assert ["pnpm" in name for name in repo.proposals()] == [True]
    sent = json.dumps(study(repo, export))
    assert "pnpm" in sent and "docstring" not in sent


@pytest.mark.parametrize(
    ("login", "flags", "counts"),
    [("acme-review-bot", (), False), ("abbot", (), True), ("j-bot", ("--reviewer", "j-bot"), True)],
)
def test_a_login_that_calls_itself_a_bot_needs_no_setting(cli, tmp_path, login, flags, counts):
    assert ("docstring" in cli("scan", comments(tmp_path, login), *flags).stdout) == counts
