import pytest
from filelock import FileLock

from tests.support.repo import Repo, write_csv


def read(repo, name="policy/preferences.md"):
    return (repo.path / name).read_text("utf-8")


def statuses(repo, *options, code=0):
    return [one["status"] for one in repo.json("sync", *options, code=code)["outputs"]]


@pytest.fixture
def clone(repo, tmp_path):
    repo.commit_rule("brief", "Be brief.")
    repo.git("clone", "-q", repo.path, tmp_path / "clone")
    return Repo(tmp_path / "clone")


def test_an_output_keeps_its_options_and_follows_a_revert(repo):
    repo.write("AGENTS.md", "# Mine\n")
    repo.run("sync", "--to", "AGENTS.md", "--project", "shop")
    empty = read(repo, "AGENTS.md")
    repo.commit_rule("cents", "Use cents.", scope="shop")
    assert statuses(repo, "--check", code=1) == ["stale", "current"]
    assert statuses(repo) == ["written", "current"]
    assert read(repo, "AGENTS.md").startswith("# Mine\n\n<!-- prefpolicy:begin")
    assert "\n- Use cents.\n" in read(repo, "AGENTS.md")
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.run("sync", "--existing").output == ""
    assert read(repo, "AGENTS.md") == empty


def test_a_files_content_tells_its_format_and_a_change_of_format_is_pointed_out(repo):
    repo.write("claw.json", '{"preferences": {}}')
    repo.write("notes.md", repo.run("render", "--format", "agents").stdout)
    repo.run("sync", "--to", "claw.json")
    outputs = repo.json("sync", "--to", "notes.md")["outputs"]
    assert [output["format"] for output in outputs[:2]] == ["authorclaw", "agents"]
    assert "delete it" in repo.run("sync", "--to", "notes.md", "--format", "hermes").stderr


def test_only_a_typed_sync_recreates_a_deleted_output(repo):
    repo.commit_rule("brief", "Be brief.")
    repo.run("sync")
    (repo.path / "policy/preferences.md").unlink()
    assert repo.run("sync", "--existing").output == ""
    repo.run("import", "-", stdin="- Use tabs.\n")
    assert statuses(repo, "--check", code=1) == ["missing"]
    assert statuses(repo) == ["written"]


def test_a_fresh_clone_gets_its_file_with_its_first_change(clone):
    clone.run("sync", "--existing")
    assert not (clone.path / "policy/preferences.md").exists()
    clone.run("import", "-", stdin="- Use tabs.\n")
    assert "Be brief." in read(clone)
    assert clone.git("status", "--porcelain") == ""


def test_the_hooks_sync_does_not_wait_for_a_run(repo):
    repo.run("sync")
    repo.commit_rule("brief", "Be brief.")
    with FileLock(repo.path / ".git/prefpolicy/lock"):
        assert repo.run("sync", "--existing").output == ""
    assert "Be brief." in read(repo)


def test_the_hooks_sync_is_silent_before_the_policy_reaches_the_base(repo):
    (repo.path / "policy/preferences.md").unlink()
    repo.git("branch", "setup")
    repo.git("rm", "-qr", "policy")
    repo.git("commit", "-qm", "Start without a policy")
    repo.git("switch", "-q", "setup")
    assert repo.run("sync", "--existing").output == ""


def test_an_edit_stops_that_output_alone(repo):
    repo.run("sync", "--to", "AGENTS.md")
    edited = read(repo) + "\n- [2026-01-01] Mine.\n"
    repo.write("policy/preferences.md", edited)
    repo.commit_rule("brief", "Be brief.")
    assert "`prefpolicy import " in repo.run("sync", code=1).stderr
    assert read(repo) == edited
    assert "Be brief." in read(repo, "AGENTS.md")


def test_a_removed_output_is_left_as_it_is(repo):
    repo.run("sync", "--to", "AGENTS.md")
    before = read(repo, "AGENTS.md")
    repo.commit_rule("brief", "Be brief.")
    repo.run("sync", "--remove", "AGENTS.md")
    repo.run("sync")
    assert read(repo, "AGENTS.md") == before
    assert "not an output" in repo.run("sync", "--remove", "AGENTS.md", code=2).stderr


def test_check_can_judge_a_file_that_another_clone_wrote(repo, clone):
    repo.run("sync", "--to", "AGENTS.md")
    clone.write("AGENTS.md", read(repo, "AGENTS.md"))
    assert statuses(clone, "--check", "--to", "AGENTS.md") == ["current"]
    clone.commit_rule("tabs", "Use tabs.")
    assert statuses(clone, "--check", "--to", "AGENTS.md", code=1) == ["stale"]
    assert not (clone.path / ".git/prefpolicy").exists()


def test_fetch_delivers_the_remotes_base_and_moves_nothing(repo, clone):
    repo.commit_rule("tabs", "Use tabs.")
    head = clone.git("rev-parse", "HEAD")
    clone.run("sync", "--fetch")
    assert "Use tabs." in read(clone)
    assert (clone.git("rev-parse", "HEAD"), clone.git("status", "--porcelain")) == (head, "")
    clone.commit_rule("mine", "Use cents.")
    assert "diverged" in clone.run("sync", "--fetch").stderr
    assert "no remote `origin`" in repo.run("sync", "--fetch", code=1).stderr


def test_a_change_in_one_worktree_reaches_the_file_in_another(repo, tmp_path):
    repo.run("sync")
    repo.git("switch", "-qc", "feature")
    repo.git("worktree", "add", "-q", tmp_path / "linked", "main")
    linked = Repo(tmp_path / "linked")
    linked.commit_rule("brief", "Be brief.")
    linked.run("sync", "--existing")
    assert "Be brief." in read(repo)


def test_a_sync_in_one_worktree_leaves_the_projects_rules_in_another(repo, tmp_path):
    repo.write("policy/config.yaml", read(repo, "policy/config.yaml") + "project: shop\n")
    repo.git("add", "policy")
    repo.commit_rule("brief", "Be brief.", scope="shop")
    repo.run("sync")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    Repo(tmp_path / "linked").run("sync")
    assert "Be brief." in read(repo)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("--project", "shop"), "--to PATH"),
        (("--to", "audit.csv"), "--format"),
        (("--to", "policy/config.yaml"), "another path"),
        (("--to", "policy/rules/new.yaml"), "another path"),
        (("--to", ".git/config"), "another path"),
        (("--to", "broken.json"), "line 1: it is not valid JSON"),
        (("--remove", "policy/preferences.md"), "delete the file"),
    ],
)
def test_a_bad_request_exits_2_and_registers_nothing(repo, options, advice):
    repo.write("broken.json", "{")
    assert advice in repo.run("sync", *options, code=2).stderr
    assert len(statuses(repo)) == 1


def test_a_later_export_disturbs_no_earlier_rule_and_no_note(repo):
    repo.commit_rule("a", "Be brief.")
    repo.commit_rule("b", "Use tabs.")
    repo.run("sync")
    noted = read(repo) + "\nA note by hand.\n"
    repo.write("policy/preferences.md", noted)
    row = {"event_type": "ignored", "sender": "ci@example.com", "source": "email"}
    rows = [row | {"title": title} for title in ("Build failed", "Deploy done", "Weekly digest")]
    repo.run("propose", write_csv(repo.path.parent / "audit.csv", rows))
    assert "ci@example.com" not in read(repo)
    repo.run("accept", *repo.proposals())
    assert "ci@example.com" in read(repo)
    assert read(repo).endswith(noted.partition("\n\n")[2])


def test_check_names_a_command_that_writes_the_unlisted_file(repo):
    repo.commit_rule("tabs", "Use tabs.")
    flags = ("--to", "my rules.txt", "--format", "prompt")
    told = repo.run("sync", "--check", *flags, code=1).stderr
    assert "`prefpolicy sync --to 'my rules.txt' --format prompt`" in told
    repo.run("sync", *flags)
    repo.run("sync", "--check", *flags)
    repo.commit_rule("pnpm", "Use pnpm.")
    assert "`prefpolicy sync`" in repo.run("sync", "--check", *flags, code=1).stderr
