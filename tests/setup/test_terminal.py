import re
import sys

import click
import pytest
from wcwidth import wcswidth

from tests.support.checks import commit_all
from tests.support.exports import corrections, propose_one
from tests.support.repo import Repo, write_csv
from tests.support.setup import at_terminal

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal"),
    pytest.mark.usefixtures("no_models"),
]
LEFT = "\x1b[D"


@pytest.mark.skipif(sys.platform == "darwin", reason="libedit does not fill the line in")
def test_review_edits_the_old_text_with_the_arrow_keys(repo):
    propose_one(repo)
    [old] = repo.json("review")["proposals"]
    keys = [("[q]uit", "e\r"), ("Text: Messages", f"{LEFT} at all\r"), ("Scope: global", "\r")]
    at_terminal(repo, ["review"], *keys)
    assert repo.json("show")["rules"][0]["text"] == old["text"][:-1] + " at all."


def test_without_an_agent_init_says_so_and_asks_about_each_instruction_file(tmp_path, terminal):
    repo = Repo(tmp_path)
    repo.git("init")
    for name in ("AGENTS.md", "GEMINI.md"):
        repo.write(name, "# Ours\n")
    commit_all(repo)
    shown = repo.run("init", stdin="\n\n").stdout
    assert shown.startswith("Found no conversations with an agent in this repository.")
    assert "AGENTS.md? [Y/n]" in shown and "GEMINI.md? [y/N]" in shown
    assert repo.git("grep", "-l", "prefpolicy:begin", "HEAD") == "HEAD:AGENTS.md"


def test_dismiss_asks_why(repo, terminal):
    name = propose_one(repo)
    assert "Why" in repo.run("dismiss", name, stdin="I read these on Fridays\n").stdout
    assert "I read these on Fridays" in repo.run("history").stdout


def test_review_offers_what_max_open_held_back(repo, terminal):
    rows = [row for name in "abc" for row in corrections(f"{name}@{name}.example")]
    repo.run("propose", write_csv(repo.path.parent / "export.csv", rows), "--limit", "1")
    assert repo.json("status")["queued"] == 2
    repo.run("accept", *repo.proposals())
    assert len(repo.json("review")["proposals"]) == 1
    assert repo.git("show", "prefpolicy/journal:log.md").count("preference-update") == 2
    shown = repo.run("review", stdin="a\na\n").stdout
    assert "(1 of 2)" in shown and "(2 of 2)" in shown
    assert len(repo.active()) == 3


def test_a_table_fits_the_terminal_and_keeps_its_dates_whole(repo, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.delenv("NO_COLOR", raising=False)
    text = "日本語の文章では、いつも句点と読点を全角で書いてください。"
    repo.run("add", text, "--anyway")
    shown = at_terminal(repo, ["history"])
    lines = click.unstyle(shown).splitlines()
    assert click.style("added", "green") in shown
    assert max(map(wcswidth, lines)) == 40 and re.match(r"\d{4}-\d\d-\d\d  added", lines[2])
    assert text in "".join("".join(lines).split())


def test_the_progress_bar_keeps_its_figures_beside_a_long_path(repo, tmp_path):
    rows = [{"event_type": "created", "item_id": number} for number in range(2000)]
    (folder := tmp_path / ("long" * 30)).mkdir()
    shown = at_terminal(repo, ["scan", str(write_csv(folder / "export.csv", rows))])
    frames = [each for each in shown.split("\r") if "%" in each]
    assert frames and all(re.match(r"….*export\.csv .*% *$", each) for each in frames)
