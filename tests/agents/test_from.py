"""`--from` finds the logs; a conversation counts once, in the repository that it was held in."""

import json
import shutil

import pytest

from prefpolicy.git.workspace import Workspace
from prefpolicy.runs.logs import remember
from tests.support import agents, logs
from tests.support.repo import Repo, run

pytestmark = pytest.mark.usefixtures("no_models")


def checkout(folder, url=None):
    folder.mkdir(parents=True)
    Repo(folder).git("init", "-q")
    if url:
        Repo(folder).git("remote", "add", "origin", url)
    return folder


def counted(repo, *args, command="scan"):
    """The scope and the count of what was said about pnpm."""
    found = repo.json(command, *args)["candidates"]
    return [(each["scope"], each["count"]) for each in found if "pnpm" in each["text"]]


@pytest.mark.parametrize(
    ("agent", "write"), [(agent, each) for agent in logs.FOUND for each in logs.FOUND[agent]]
)
def test_each_agents_logs_are_found_and_only_this_repositorys_count(
    user, shop, tmp_path, agent, write
):
    for day in (1, 2, 3):
        write(user, shop.path, day)
    write(user, checkout(tmp_path / "other/repo"), 4, "Never mention the merger.")
    result = shop.run("scan", "--from", agent, "--all", "--json")
    assert f" {agent} log" in result.stderr
    assert "merger" not in result.output
    found = json.loads(result.stdout)["candidates"]
    [rule] = [each for each in found if "pnpm here" in each["text"]]
    assert (rule["status"], rule["scope"], rule["count"]) == ("ready", "shop", 3)


def test_nothing_is_read_unless_asked_and_the_choice_can_be_remembered(user, shop):
    for day in (1, 2, 3):
        logs.claude(user, shop.path, day)
    assert counted(shop) == counted(shop, "--from", "codex") == []
    remember(Workspace.find(shop.path), ["claude"])
    assert counted(shop, "--from", "none") == []
    shop.run("propose")
    assert len(shop.proposals()) == 1


def test_other_and_unknown_folders_need_everywhere(user, shop, tmp_path, cli):
    logs.claude(user, shop.path, 1)
    logs.claude(user, tmp_path / "gone/repo", 2)
    logs.claude(user, checkout(tmp_path / "blog"), 3)
    logs.codex_history(user, None, 4)
    said = shop.run("scan", "--from", "all").stderr
    assert said.count("Left out conversations from other or unknown folders") == 1
    assert counted(shop, "--from", "all") == [("shop", 1)]
    assert counted(shop, "--from", "all", "--everywhere") == [("global", 4)]
    assert counted(Repo(tmp_path), "--from", "all") == [("global", 4)]
    assert counted(Repo(tmp_path / "blog"), "--from", "all") == [("blog", 1)]


def test_going_back_to_one_repository_leaves_the_others_out(user, shop, tmp_path):
    logs.claude(user, shop.path, 1)
    logs.claude(user, checkout(tmp_path / "blog"), 2)
    shop.run("init", "--from", "claude", "--everywhere")
    assert counted(shop, command="propose") == [("global", 2)]
    shop.run("init", "--from", "claude")
    assert counted(shop) == [("shop", 1)]


def test_the_agents_own_variables_are_honoured(user, shop, tmp_path, monkeypatch):
    elsewhere = tmp_path / "elsewhere"
    writers = (logs.claude, logs.codex, logs.copilot_cli, logs.gemini, logs.opencode, logs.cline)
    for day, write in enumerate(writers, 1):
        write(elsewhere, shop.path, day)
    for name, folder in {
        "CLAUDE_CONFIG_DIR": ".claude",
        "CODEX_HOME": ".codex",
        "COPILOT_HOME": ".copilot",
        "GEMINI_CLI_HOME": "",
        "XDG_DATA_HOME": ".local/share",
        "XDG_CONFIG_HOME": ".config",
    }.items():
        monkeypatch.setenv(name, str(elsewhere / folder))
    assert ("shop", 6) in counted(shop, "--from", "all")


def test_roos_own_setting_moves_its_tasks(user, shop, tmp_path):
    lines = []
    for day, name in enumerate(("former", "moved"), 1):
        storage = logs.roo(tmp_path / name, shop.path, day).parents[2]
        lines.append(f'"roo-cline.customStoragePath": {json.dumps(str(storage))},')
    logs.write(user / ".config/Code/User/settings.json", "{\n  // " + "\n  ".join([*lines, "}"]))
    assert {count for _, count in counted(shop, "--from", "roo")} == {1}


@pytest.mark.parametrize(
    ("write", "usual"),
    [
        (logs.claude, '{"type": "api-request-meta"}{"type": "cost-state"}{"type": "tools-used"}'),
        (logs.codex, '{"type": "world_state"}'),
        (logs.gemini, '{"$patch": {}}'),
    ],
)
def test_a_named_log_tells_of_records_of_a_new_kind(user, shop, write, usual):
    log = write(user, shop.path, 1)
    log.write_text(f"{log.read_text()}\n{usual}\n")
    assert "unknown" not in shop.run("scan", log).stderr
    log.write_text(log.read_text() + '\n{"type": "novelty"}\n{"type": []}\n')
    assert "passed over 2 records of an unknown kind" in shop.run("scan", log).stderr
    assert "unknown" not in shop.run("scan", "--from", "all").stderr


def test_ordinary_logs_give_no_notices(user, shop, tmp_path):
    """Each release of an agent adds kinds of records, and most of its files hold no prompt."""
    for day, write in enumerate((logs.claude, logs.codex, logs.gemini), 1):
        log = write(user, shop.path, day)
        log.write_text(log.read_text() + '{"type": "cost-state"}\n{"$patch": {}}\n{"type": "us')
    folder = user / ".claude/projects/p"
    agents.write_lines(folder / "closed.jsonl", [{"type": "mode", "sessionId": "x"}])
    agents.write_lines(folder / "agent-1.jsonl", agents.session(4, agents.prompt("Look")))
    logs.codex(user, shop.path, 5, source="exec")
    logs.codex(user, shop.path, 6, source={"subagent": "review"})
    logs.codex_history(user, None, 2)
    said = shop.run("propose", "--from", "all", "--json").stderr
    assert [line for line in said.splitlines() if " log" in line or ".jsonl" in line] == [
        "Found 3 claude logs in ~/.claude.",
        "Found 4 codex logs in ~/.codex.",
        "Found 1 gemini log in ~/.gemini.",
    ]
    assert "--everywhere" not in said


def test_logs_that_all_give_nothing_are_noticed(user, shop):
    assert "Found no logs of claude, codex" in shop.run("scan", "--from", "all").stderr
    agents.write_lines(user / ".claude/projects/p/s.jsonl", [{"type": "utterance", "said": "Hi"}])
    assert "hold nothing that a person typed" in shop.run("scan", "--from", "all").stderr


@pytest.mark.parametrize("folder", ["saved chats", "archive/.specstory/history"])
def test_a_folder_of_specstory_files_is_read(shop, tmp_path, folder):
    for day in (1, 2, 3):
        text = logs.specstory(None, tmp_path, day).read_text()
        logs.write(tmp_path / "in" / folder / f"{day}.md", text)
    logs.write(tmp_path / "in/README.md", "event_type,text\ncorrection,Always use pnpm.\n")
    assert [count for _, count in counted(shop, tmp_path / "in")] == [3]


def test_a_damaged_or_foreign_file_does_not_stop_the_rest(user, shop):
    logs.claude(user, shop.path, 1)
    logs.write(user / ".claude/projects/p/cut.jsonl", '[{"type": ')
    logs.write(user / ".claude/projects/p/empty.jsonl", "")
    logs.write(user / ".local/share/opencode/opencode.db", "SQLite format 3\0 and no more")
    shop.write(".specstory/history/rows.md", "event_type,text\ncorrection,Always use pnpm.\n")
    assert counted(shop, "--from", "all") == [("shop", 1)]


def test_worktrees_subfolders_and_clones_are_one_project(user, shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "fix")
    shop.git("clone", "-q", ".", tmp_path / "copy")
    second = checkout(tmp_path / "second", "https://me:secret@example.com/Acme/shop")
    inner = shop.write("web/app/x", "").parent
    for day, folder in enumerate(
        (shop.path, tmp_path / "fix", tmp_path / "copy", second, inner), 1
    ):
        logs.claude(user, folder, day)
    logs.codex(user, tmp_path / "gone", 6, git={"repository_url": "ssh://example.com:22/acme/shop"})
    logs.aider(user, tmp_path / "fix", 7)
    assert counted(shop, "--from", "all") == [("shop", 7)]
    assert counted(Repo(tmp_path), user / ".claude/projects") == [("shop", 5)]


def test_a_deleted_worktree_keeps_the_project_that_it_had(user, shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "fix")
    logs.claude_history(user, tmp_path / "fix", 1)
    shop.run("propose", "--from", "claude")
    shop.git("worktree", "remove", tmp_path / "fix")
    logs.claude_history(user, tmp_path / "fix", 2)
    assert counted(shop, "--from", "claude") == [("shop", 2)]


def test_repositories_of_one_name_are_different_projects(user, shop, tmp_path):
    ours, theirs = (checkout(tmp_path / n / "api", f"git@example.com:{n}/api") for n in "ab")
    logs.claude(user, ours, 1, "Never log tokens.")
    shop.run("propose", "--from", "claude", "--everywhere")
    shutil.rmtree(user / ".claude")
    logs.claude(user, theirs, 2)
    assert counted(shop, "--from", "claude", "--everywhere") == [("b/api", 1)]


def test_a_repository_of_dotfiles_does_not_own_the_home_folder(user, shop):
    Repo(user).git("init", "-q")
    logs.claude(user, user / "notes", 1)
    assert counted(shop, "--from", "claude", "--everywhere") == [("notes", 1)]


@pytest.mark.parametrize("scope", ["repo", "web"])
def test_a_folders_name_that_is_already_a_scope_stays(user, shop, scope):
    shop.commit_rule("tabs", "Indent with tabs.", scope=scope)
    logs.claude(user, shop.write("web/x", "").parent, 1)
    assert counted(shop, "--from", "claude") == [(scope, 1)]


def test_stored_rows_move_to_the_name_in_the_config(user, shop):
    for day in (1, 2):
        logs.claude(user, shop.path, day)
    hook = {"prompt": logs.SAID, "session_id": "s1", "cwd": "/an/old/name"}
    shop.run("capture", "--hook", stdin=json.dumps(hook))
    assert counted(shop, "--from", "claude", command="propose") == [("shop", 2)]
    config = shop.path / "policy/config.yaml"
    kept = [line for line in config.read_text().splitlines() if not line.startswith("project:")]
    config.write_text("\n".join([*kept, "project: store\n"]))
    shop.git("commit", "-qam", "Name the project")
    assert counted(shop, "--from", "claude", command="propose") == [("store", 2)]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("copies_first", [True, False])
def test_copies_in_other_logs_count_once(user, shop, named, copies_first):
    originals = [logs.claude(user, shop.path, 1), logs.cursor(user, shop.path, 2)]
    originals += [logs.codex(user, shop.path, 3, forked_from_id="s0")]
    originals += [logs.copilot_chat(user, shop.path, 4)]
    copies = [logs.specstory(user, shop.path, day, named=named) for day in (1, 2, 3, 4)]
    copies += [logs.claude_history(user, shop.path, 1, named=named)]
    copies += [logs.cursor_state(user, shop.path, 2), logs.codex_history(user, None, 3)]
    first, then = (copies, originals) if copies_first else (originals, copies)
    shop.run("propose", *first)
    assert counted(shop, *then) == [("shop", 4)]


def test_the_hook_and_the_transcript_count_once(user, shop):
    logs.cursor(user, shop.path, 1)
    logs.codex(user, shop.path, 2, forked_from_id="s0")
    for payload in (
        {"conversation_id": "s1", "workspace_roots": [str(shop.path)]},
        {"session_id": "s2", "turn_id": "t", "cwd": str(shop.path)},
    ):
        shop.run("capture", "--hook", stdin=json.dumps(payload | {"prompt": logs.SAID}))
    assert counted(shop) == counted(shop, "--from", "all") == [("shop", 2)]


def test_history_of_a_resumed_session_is_the_same_conversation(user, shop):
    logs.claude_history(user, shop.path, 1)
    said = agents.session(1, agents.prompt(logs.SAID), cwd=str(shop.path))
    agents.write_lines(user / ".claude/projects/p/later.jsonl", agents.resumed(said, "later"))
    assert counted(shop, "--from", "claude") == [("shop", 1)]


def test_a_refused_edit_has_its_path_from_the_top(feed, shop):
    inner = shop.write("web/x", "").parent
    refusal = agents.refused("Never edit this.", "Edit", {"file_path": f"{inner}/src/a.ts"})
    feed.paths(
        agents.write_lines(feed.folder / "a.jsonl", agents.session(1, *refusal, cwd=str(inner)))
    )
    assert [(each.path, each.project) for each in feed.corrected] == [("web/src/a.ts", "shop")]


def test_report_and_study_take_from(user, shop):
    logs.gemini(user, shop.path, 1)
    assert "pnpm" in run(shop.path, "study", "--from", "gemini").stdout
    assert "Found 1 gemini log in ~" in shop.run("report", "--from", "gemini").stderr


def test_a_containers_folder_is_not_ours_because_one_log_there_was(user, shop):
    """Every project's container may call its folder the same."""
    ours, theirs = ({"repository_url": f"git@example.com:acme/{n}"} for n in ("shop", "blog"))
    logs.codex(user, "/no/workspace", 1, git=ours)
    shop.run("propose", "--from", "codex")
    logs.claude(user, "/no/workspace", 2)
    logs.codex(user, "/no/workspace", 3, git=theirs)
    assert counted(shop, "--from", "all") == [("shop", 1)]
    assert counted(shop, "--from", "codex", "--everywhere") == [("global", 2)]


def test_a_remote_that_is_commented_out_names_no_project(user, shop, tmp_path):
    config = checkout(tmp_path / "blog", "git@example.com:acme/blog") / ".git/config"
    former = "\t# url = git@example.com:acme/shop\n\turl ="
    config.write_text(config.read_text().replace("\turl =", former))
    logs.claude(user, tmp_path / "blog", 1)
    assert counted(shop, "--from", "claude") == []


def test_a_folder_that_now_holds_another_repository_does_not_pass_its_logs_on(user, shop):
    logs.codex(user, shop.path, 1, git={"repository_url": "git@example.com:client/secret"})
    logs.codex(user, shop.path, 2, git={"repository_url": "git@work:me/shop.git"})
    assert counted(shop, "--from", "codex") == [("shop", 1)]


@pytest.mark.parametrize("write", [logs.cursor_state, logs.opencode_files, logs.copilot_cli])
def test_a_fork_or_a_duplicated_chat_counts_once(user, shop, write):
    """It has an id of its own, but its messages keep their times."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(logs, "millis", lambda _: 1_788_163_200_123)
        patch.setattr(logs, "stamp", lambda _: "2026-09-01T08:00:00.123Z")
        patch.setattr(logs, "opening", lambda _: "Add a page")
        for day in (1, 2, 3):
            write(user, shop.path, day)
    found = shop.json("scan", "--from", "all", "--all")["candidates"]
    assert {each["count"] for each in found} == {1}


def test_specstorys_copy_of_a_resumed_session_is_the_same_conversation(user, shop):
    first = agents.session(1, agents.prompt(logs.SAID), cwd=str(shop.path))
    agents.write_lines(user / ".claude/projects/p/s1.jsonl", first)
    agents.write_lines(user / ".claude/projects/p/s2.jsonl", agents.resumed(first, "s2"))
    for day in (1, 2):
        copy = logs.specstory(user, shop.path, day)
        copy.write_text(copy.read_text().replace("2026-09-02", "2026-09-01"))
    assert counted(shop, "--from", "all") == [("shop", 1)]


def test_a_lesson_counts_one_conversation_once_in_all_its_logs(user, shop):
    """The hook sees a first prompt before there is a transcript to name the conversation."""
    shop.git("config", "prefpolicy.llm", "cmd:true")
    hook = {"prompt": "Add page 1, and did you add a test?", "session_id": "s1", "cwd": shop.path}
    shop.run("capture", "--hook", stdin=json.dumps(hook, default=str))
    logs.claude(user, shop.path, 1, "Where is the test for this page?")
    logs.claude_history(user, shop.path, 1, "Where is the test for this page?")
    logs.specstory(user, shop.path, 1, "Did you forget the test again?")
    logs.codex(user, shop.path, 2, "So is there a test now?", forked_from_id="s0")
    logs.specstory(user, shop.path, 2, "And what about the test?")
    asked = json.loads(shop.run("study", "--from", "all").stdout)["messages"]
    quotes = [{"n": each["n"], "quote": each["text"]} for each in asked if "test" in each["text"]]
    assert len(quotes) == 5
    assert len({each["conversation"] for each in asked}) == 2
    lesson = {"id": None, "text": "Add a test for each page.", "evidence": quotes}
    shop.run("study", "--answer", "-", stdin=json.dumps({"lessons": [lesson]}))
    found = shop.json("scan", "--all", "--llm", "none")["candidates"]
    assert [each["count"] for each in found if each["text"] == lesson["text"]] == [2]
