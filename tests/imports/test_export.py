import shutil
from textwrap import indent

import pytest

from tests.support.repo import Repo, write_csv

COMMENTED = "# Asked for twice.\ndate: 2026-01-05\ntext: 'Use tabs → 日本語.'\nowner: [0123]\n"
DISMISSAL = "date: 2026-01-06\ntext: Be terse.\nreason: Too blunt\n"


@pytest.fixture
def other(repo, tmp_path):
    return Repo(shutil.copytree(repo.path, tmp_path / "other"))


def configure(repo, **settings):
    lines = {"format": 1, "base": "main", **settings}
    repo.write("policy/config.yaml", "".join(f"{key}: {value}\n" for key, value in lines.items()))
    repo.git("add", "policy")
    repo.git("commit", "-qm", "Configure")


def test_nothing_is_lost_on_the_way(repo, other):
    repo.write("policy/rules/tabs.yaml", COMMENTED)
    configure(repo, max_open="9  # We review daily.")
    repo.commit_rule("cents", "Use cents.", scope="shop", basis="observed")
    repo.commit_rule("goal", "", key="words.goal", value=1500)
    dismissed = "prefpolicy_export: 1\ndismissed:\n  terse:\n" + indent(DISMISSAL, "    ")
    repo.run("import", "-", stdin=dismissed)
    exported = repo.run("export").stdout

    result = other.json("import", "-", stdin=exported.replace("\n", "\r\n").encode("utf-16"))
    assert (len(result["added"]), result["config"], result["dismissed"]) == (3, True, ["terse"])
    assert other.git("rev-parse", "HEAD:policy") == repo.git("rev-parse", "HEAD:policy")
    assert other.git("rev-list", "--count", "HEAD", "--", "policy/rules") == "3"
    assert other.run("export").stdout == exported
    assert "Nothing new" in other.run("import", "-", stdin=exported).stdout


def test_a_dismissal_lasts_in_the_importing_repository(repo, other):
    row = {"event_type": "ignored", "sender": "ci@example.com", "source": "email"}
    rows = [row | {"title": title} for title in ("Build failed", "Deploy done", "Weekly digest")]
    audit = write_csv(repo.path.parent / "audit.csv", rows)
    repo.run("propose", audit)
    repo.run("dismiss", *repo.proposals(), "--reason", "I read these")
    other.run("import", "-", stdin=repo.run("export").stdout)
    assert [one["status"] for one in other.json("scan", audit)["candidates"]] == ["dismissed"]


def test_the_importing_repository_keeps_its_base_and_its_own_choices(repo, other):
    configure(repo, max_open=9, timezone="UTC")
    other.git("branch", "-m", "trunk")
    other.git("config", "prefpolicy.base", "trunk")
    configure(other, base="trunk", max_open=2)
    assert "max_open" in other.run("import", "-", stdin=repo.run("export").stdout).stderr
    assert other.git("show", "HEAD:policy/config.yaml") == (
        "format: 1\nbase: trunk\nmax_open: 2\ntimezone: UTC"
    )


def test_an_export_can_become_one_projects_entries(repo, other):
    configure(repo, max_open=9)
    repo.commit_rule("tabs", "Use tabs.")
    result = other.json("import", "-", "--project", "shop", stdin=repo.run("export").stdout)
    assert ([rule["scope"] for rule in result["added"]], result["config"]) == (["shop"], False)


@pytest.mark.parametrize(
    ("tail", "advice"),
    [
        ("  ../../hook:\n    date: 2026-01-05\n    text: Be brief.\n", "cannot name a file"),
        ("dismissed:\n  ../log:\n    reason: No\n", "cannot name a file"),
        ("dismissed:\n  a:\n    reason: postgres://app:FAKEpw123@db.example.com/x\n", "secret"),
        ("config:\n  format: 2\n", "Upgrade"),
    ],
)
def test_a_bad_export_changes_nothing(repo, tail, advice):
    good = "prefpolicy_export: 1\nrules:\n  tabs:\n    date: 2026-01-05\n    text: Use tabs.\n"
    refs = repo.git("for-each-ref")
    assert advice in repo.run("import", "-", stdin=good + tail, code=2).stderr
    assert repo.git("for-each-ref") == refs
