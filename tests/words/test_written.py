"""What people wrote by hand in AGENTS.md and the like, and rules for part of a repository."""

import pytest

from tests.support.words import export, said

PNPM = ["Use pnpm, not npm"] * 3


def commit(repo, name, text):
    repo.write(name, text)
    repo.git("add", "-f", name)
    repo.git("commit", "-q", "-m", "Instruct the agent")


def on(folder, *texts):
    return [row | {"path": f"{folder}/f{n}.ts"} for n, row in enumerate(said(*texts))]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("CLAUDE.md", "# Shop\n\n- Use pnpm, not npm.\n", 3),
        ("AGENTS.md", "\ufeffA shop.\r\nIt is small. Always use `pnpm`,\r\nnever `npm`.\r\n", 2),
        ("GEMINI.md", "- Tools\n  - **Packages:** use pnpm (not npm or yarn) — it is faster\n", 2),
        (".github/copilot-instructions.md", "<rules>\nUse pnpm instead of npm\n</rules>\n", 2),
        (".claude/rules/js/tools.md", "1. We use pnpm, not npm.\n", 1),
        (
            ".cursor/rules/a.mdc",
            "---\nglobs: *.ts\nalwaysApply: true\n---\nUse pnpm, not npm.\n",
            5,
        ),
    ],
)
def test_what_is_written_is_known_with_its_file_and_line(repo, propose, name, text, line):
    commit(repo, name, text)
    [found] = propose(said(*PNPM))
    assert (found["status"], found["reason"]) == ("known", f"written at {name}:{line}")
    assert (repo.proposals(), repo.git("status", "--porcelain")) == ([], "")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("AGENTS.md", "```\nUse pnpm, not npm.\n```\n<!-- Use pnpm, not npm. -->\n"),
        ("AGENTS.md", "- Use pnpm, not npm, in the legacy service.\n"),
        ("web/AGENTS.md", "- Use pnpm, not npm.\n"),
        ("docs/agents.md", "- Use pnpm, not npm.\n"),
    ],
)
def test_what_the_agent_is_not_told_everywhere_is_still_proposed(repo, propose, name, text):
    commit(repo, name, text)
    assert [each["status"] for each in propose(said(*PNPM))] == ["proposed"]


@pytest.mark.parametrize(
    ("name", "front"),
    [
        ("web/AGENTS.md", ""),
        (".claude/rules/web.md", '---\npaths:\n  - "web/**/*.{ts,tsx}"\n---\n'),
    ],
)
def test_an_instruction_for_a_folder_is_known_there(repo, propose, name, front):
    commit(repo, name, f"{front}Use pnpm, not npm.\n")
    assert [each["status"] for each in propose(on("web", *PNPM))] == ["known"]


@pytest.mark.parametrize(
    ("name", "status"),
    [("CLAUDE.md", "known"), (".claude/rules/a.md", "known"), ("CLAUDE.local.md", "proposed")],
)
def test_a_file_that_is_not_committed_counts_unless_it_is_personal(repo, propose, name, status):
    repo.write(".git/info/exclude", "CLAUDE*\n")
    repo.write(name, "Use pnpm, not npm.\n")
    assert [each["status"] for each in propose(said(*PNPM))] == [status]


def test_a_list_of_bans_is_read_as_bans(repo, propose):
    commit(repo, "AGENTS.md", "## Never\n\n- Squash commits\n")
    assert [each["status"] for each in propose(said(*["Don't squash commits"] * 3))] == ["known"]


def test_the_hand_written_part_of_an_output_elsewhere_counts(repo, propose):
    repo.run("sync", "--to", repo.write("../shop/CLAUDE.md", "Use pnpm, not npm.\n"))
    assert [each["reason"] for each in propose(said(*PNPM))] == ["written at shop/CLAUDE.md:1"]


def test_a_proposal_is_withdrawn_once_a_person_has_written_it(repo, propose):
    propose(said(*PNPM))
    commit(repo, "AGENTS.md", "Use pnpm, not npm.\n")
    assert [each["status"] for each in propose(said(*PNPM))] == ["known"]
    assert repo.proposals() == []


def test_a_contradiction_is_proposed_and_named(repo, propose, tmp_path):
    commit(repo, "AGENTS.md", "".join(f"- Keep habit {n}.\n" for n in range(30)) + "- Use npm.\n")
    [found] = propose(said(*PNPM))
    assert (found["status"], found["reason"]) == ("proposed", "contradicts AGENTS.md:31")
    assert 'contradicts AGENTS.md:31, which says "Use npm"' in repo.run("review").stdout
    run = repo.json("propose", "--pr", "--dry-run", export(tmp_path, said(*PNPM)))
    assert "**Look out:** It contradicts AGENTS.md:31" in run["pull_requests"][0]["body"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Never force push", 'repeats CLAUDE.md:1, which says "Do not force push"'),
        ("Always force push", "contradicts CLAUDE.md:1"),
        ("Use pip to install packages", "contradicts CLAUDE.md:2"),
    ],
)
def test_add_warns(repo, no_models, text, warning):
    commit(repo, "CLAUDE.md", "- Do not force push.\n- ONLY use uv, NEVER pip\n")
    assert warning in repo.run("add", text, "--propose").stderr
    [name] = repo.proposals()
    assert warning in " ".join(repo.git("log", "-1", f"prefpolicy/rule/{name}").split())
    assert "Warning" not in repo.run("add", "Push before lunch").stderr


def test_report_lists_what_is_written_and_still_repeated(repo, tmp_path, no_models, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-01T01:30:00Z")
    commit(repo, "AGENTS.md", "- Sign commits.\n- Use pnpm, not npm.\n")
    rows = export(tmp_path, said(*PNPM))
    [found] = repo.json("report", rows)["written"]
    assert [found[key] for key in ("path", "line", "count", "after")] == ["AGENTS.md", 2, 3, 2]
    page = tmp_path / "report.html"
    shown = repo.run("report", rows, "--html", page).stdout, page.read_text("utf-8")
    for text in (*shown, repo.run("report", rows, "--format", "markdown").stdout):
        assert "AGENTS.md:2" in text
        assert "2 since 2026-03-01" in text


def test_check_asks_no_dates_length_or_cap_of_hand_written_instructions(repo):
    bullets = "".join(f"- Keep habit {n}{' and more' * n}.\n" for n in range(43))
    example = '- [2026-01-05] Moved to uv.\n\n```\nexport APP_SECRET="dev-secret"\n```\n'
    example += (
        "    CLIENT_SECRET=your_42_client_secret\n\n| `ACME_API_KEY` | AcmeCloud (Europe) |\n"
    )
    path = repo.write("AGENTS.md", bullets + example)
    repo.run("add", "Sign commits")
    repo.run("sync", "--to", "AGENTS.md")
    assert repo.json("check", path, "--strict")["problems"] == []


def test_check_reports_secrets_and_clashes_in_instructions(repo):
    path = repo.write(
        "AGENTS.md",
        "# Go\n- Use tabs.\n- Do not use tabs.\n# Python\n- Never use tabs.\n- Sign commits.\n"
        "- Use postgres://app:FAKEpw123@db.example.com/x\n\n"
        "<!-- prefpolicy:begin -->\n- Never sign commits.\n<!-- prefpolicy:end -->\n",
    )
    found = [(each["code"], each["line"]) for each in repo.json("check", path, code=1)["problems"]]
    assert found == [("contradiction", 3), ("contradiction", 6), ("secret", 7)]


def test_instructions_need_no_import_and_on_request_give_what_fits(repo):
    bullets = [f"Keep habit {n}." for n in range(43)]
    text = "".join(f"- {each}\n" for each in ["word " * 70, *bullets])
    path = repo.write("AGENTS.md", text)
    assert "need not be imported" in repo.run("import", path).stderr
    assert repo.active() == []
    result = repo.json("import", path, "--anyway")
    assert [each["text"] for each in result["added"]] == bullets[:20]
    assert (len(result["skipped"]), path.read_text("utf-8")) == (24, text)


@pytest.mark.parametrize("options", [(), ("--commit",)])
def test_what_was_imported_does_not_stand_twice_when_synced_back(repo, no_models, options):
    commit(repo, "AGENTS.md", "- **Always** sign commits. Use your own key.\n- Run `make lint`\n")
    repo.run("import", "AGENTS.md", "--anyway")
    repo.run("add", "Keep commits small")
    repo.run("sync", "--to", "AGENTS.md", *options)
    text = (repo.path / "AGENTS.md").read_text("utf-8")
    assert [text.count(words) for words in ("sign", "make lint", "small")] == [1, 1, 1]
    assert len(repo.active()) == 3
    repo.run("check", "--strict")


def test_a_reworded_line_of_a_committed_block_is_not_imported_as_a_second_rule(repo):
    repo.run("add", "Keep commits small")
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.write("AGENTS.md", (repo.path / "AGENTS.md").read_text("utf-8").replace("small", "tiny"))
    assert "sync --commit" in repo.run("import", "AGENTS.md").stderr
    assert len(repo.active()) == 1


def test_rules_for_different_paths_do_not_clash(repo):
    repo.run("add", "Use tabs")
    repo.run("add", "Do not use tabs", "--path", "./docs/")
    repo.run("add", "Do not use tabs", "--path", "web/**/*.ts")
    repo.run("add", "Sign off", "--path", "docs/**")
    assert "duplicate" in repo.run("add", "Sign off", "--path", "docs/api/*.md", code=1).stderr
    assert "contradicts" in repo.run("add", "Never sign off", "--path", "*.md", code=1).stderr
    assert "top of the repository" in repo.run("add", "Be brief", "--path", "../x", code=2).stderr
    repo.run("check", "--strict")
    shown = repo.run("render", "--format", "prompt").stdout
    assert (shown.count("use tabs"), shown.count("Use tabs")) == (2, 1)
    assert "In `docs/**`: Do not use tabs" in shown


def test_paths_survive_an_edit_in_an_output(repo):
    repo.run("add", "Use tabs", "--path", "go/**")
    path = repo.path / "policy/preferences.md"
    path.write_text(path.read_text("utf-8").replace("go/**", "cmd/**"), "utf-8")
    repo.run("import", path)
    assert [(r["text"], r["paths"]) for r in repo.json("show")["rules"]] == [
        ("Use tabs", ["cmd/**"])
    ]


def test_opposite_corrections_in_two_folders_are_two_rules(scan):
    found = scan(on("go/cmd", *["Use tabs"] * 3) + on("web", *["Do not use tabs"] * 3))
    assert sorted((each["status"], each["text"]) for each in found) == [
        ("ready", "In `go/**`: Use tabs."),
        ("ready", "In `web/**`: Do not use tabs."),
    ]


@pytest.mark.parametrize(("rest", "place"), [("src", "In `docs/**`: "), ("docs", "")])
def test_a_folder_is_named_only_if_the_rest_was_reviewed_too(scan, rest, place):
    others = on(rest, *(f"Rename helper{n}" for n in range(20)))
    found = scan(
        on("docs/api", *["Use the present tense"] * 3)[:2]
        + on("docs", "Use the present tense")
        + others
    )
    assert f"{place}Use the present tense." in [each["text"] for each in found]


def test_a_rule_for_a_folder_is_widened_when_it_is_asked_for_elsewhere(repo, propose):
    repo.commit_rule("pnpm", "Use pnpm, not npm.", basis="observed", paths='["web/**"]')
    found = {each["status"]: each for each in propose(on("web", *PNPM) + on("api", *PNPM))}
    assert (found["proposed"]["text"], found["proposed"]["replaces"]) == (
        "Use pnpm, not npm.",
        "pnpm",
    )


def test_a_rule_that_held_a_secret_is_never_proposed(repo, propose):
    [found] = propose(said(*["Always log in with password: hunter2-FAKE"] * 3))
    assert (found["status"], repo.proposals()) == ("held", [])
