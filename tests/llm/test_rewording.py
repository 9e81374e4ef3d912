"""A rule names a tool, and later corrections ask for another."""

import pytest

from tests.support import agents
from tests.support.llm import study
from tests.support.words import candidates, chat, export, said

LINT, MISE = "Run `make lint` before committing.", "Run `mise run lint` before committing."
NPM, PNPM = "Use npm to install packages.", "Use pnpm to install packages."
BLACK, JEST = "Format with black.", "Write tests with jest."
ASKS = ("use pnpm", "pnpm, not npm", "use pnpm to install packages")
WAYS = ("offline", "cited", "same_as", "contradicts")


class Story:
    """A person's messages, each in its own conversation and later than any commit."""

    def __init__(self, repo, folder):
        self.repo, self.folder, self.rows = repo, folder, []

    def hear(self, *texts, way="offline", kind=chat, **fields):
        for row in kind(*texts, **fields):
            self.rows.append({"ts": f"2099-01-{len(self.rows) + 1:02}T00:00:00Z"} | row)
        file = export(self.folder, self.rows)
        if way != "offline":
            study(self.repo, file, reply=lambda request: self._answer(request, way))
        return candidates(self.repo.run, "propose", file)

    def _answer(self, request, way):
        if request["task"] == "confirm":
            return {"keep": [{"id": each["id"], way: "old"} for each in request["lessons"]]}
        messages = request["messages"]
        cited = [{"n": each["n"], "quote": each["text"], "kind": "correction"} for each in messages]
        name = "old" if way == "cited" else None
        return {"lessons": [{"id": name, "text": messages[0]["text"], "evidence": cited}]}

    def open(self):
        waiting = self.repo.json("review")["proposals"]
        return [(each["summary"], [gone["id"] for gone in each["removes"]]) for each in waiting]

    def accept(self, *options):
        self.repo.run("accept", *self.repo.proposals(), *options)


@pytest.fixture
def story(repo, tmp_path):
    return Story(repo, tmp_path)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("old", "texts", "new"),
    [
        (LINT, ["run mise run lint before you commit"] * 3, MISE),
        (NPM, ASKS, PNPM),
        (BLACK, ["format with ruff"] * 3, "Format with ruff."),
        (JEST, ["use vitest"] * 2 + ["write tests with vitest"], "Write tests with vitest."),
    ],
)
def test_three_conversations_reword_the_rule(story, way, old, texts, new):
    story.repo.commit_rule("old", old, basis="observed")
    story.hear(*texts, way=way)
    assert story.open() == [(new, ["old"])]
    branches = story.repo.git("for-each-ref", "refs/heads/prefpolicy/rule")
    story.hear()
    assert story.repo.git("for-each-ref", "refs/heads/prefpolicy/rule") == branches


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        ("Format with prettier.", "format the code with biome", "Format with biome."),
        ("Lint with flake8.", "we replaced flake8 with ruff", "Lint with ruff."),
        (JEST, "vitest", "Write tests with vitest."),
        (NPM, "don't use npm. Use pnpm.", PNPM),
        (NPM, "run pnpm install", PNPM),
        (NPM, "we moved from npm to pnpm", PNPM),
        (LINT, "`just lint` before you commit", "Run `just lint` before committing."),
        (LINT, "run `ruff check` instead of `make lint`", "Run `ruff check` before committing."),
        ("Run npm test before pushing.", "run bun run test", "Run bun run test before pushing."),
    ],
)
def test_other_ways_to_name_the_new_tool(story, old, text, new):
    story.repo.commit_rule("old", old)
    story.hear(*[text] * 3, kind=said)
    assert story.open() == [(new, ["old"])]


@pytest.mark.parametrize(
    ("old", "text"),
    [
        (LINT, "did you lint?"),
        (LINT, "run `make lint` and `mise run lint` before you commit"),
        (LINT, "run `make test` before you commit"),
        (LINT, "run mypy before you commit"),
        (LINT, "lint before you commit, and look at `git status`"),
        (LINT, "run the linter, see lint.yml"),
        (LINT, "mise run lint is failing, why?"),
        ("Run `npm test` before pushing.", "run integration test before pushing"),
        ("Run `bun verify` before pushing.", "run `bun run verify`"),
        (NPM, "use npm or pnpm"),
        (NPM, "don't use pnpm"),
        (NPM, "use `--save-exact`"),
        (NPM, "install the packages with package-lock.json"),
        (BLACK, "format the code and check it with mypy"),
        (BLACK, "lint with ruff"),
        (JEST, "use playwright for browser tests"),
        (JEST, "write tests with mocks"),
        (JEST, "coverage?"),
        ("Answer with humour.", "answer with empathy"),
    ],
)
def test_a_model_may_cite_the_rule_for_what_is_no_new_tool(story, old, text):
    story.repo.commit_rule("old", old, basis="observed")
    story.hear(*[text] * 3, way="cited")
    assert story.open() == []


def test_too_few_propose_nothing_and_are_no_reason_to_graduate(story):
    story.repo.commit_rule("old", NPM)
    story.hear("use pnpm", "use pnpm", "did you install the packages?", way="cited")
    [measured] = story.repo.json("report")["rules"]
    assert (story.open(), measured["verdict"], measured["after"]) == ([], "too-early", 1)


@pytest.mark.parametrize(
    "fields", [{"item_id": "one"}, {"ts": "2026-02-01T00:00:00Z"}, {"project": "blog"}]
)
def test_only_later_conversations_where_the_rule_applies_count(story, fields):
    story.repo.commit_rule("old", NPM, scope="shop")
    story.hear(*ASKS, way="cited", **fields)
    assert (PNPM, ["old"]) not in story.open()


def test_one_project_of_several_does_not_reword_a_global_rule(story):
    story.repo.commit_rule("old", NPM)
    story.hear("never force push to main", project="blog", kind=said)
    story.hear(*["use pnpm"] * 3, project="shop")
    assert ("Use pnpm.", []) in story.open() and (PNPM, ["old"]) not in story.open()


def test_the_old_tool_may_still_be_asked_for_as_often(story):
    story.repo.commit_rule("old", NPM)
    story.hear(*["use pnpm", "use npm"] * 3, way="cited")
    assert story.open() == []


@pytest.mark.parametrize("way", WAYS)
def test_a_dismissed_rewording_stays_away(story, way):
    story.repo.commit_rule("old", NPM, basis="observed")
    story.hear(*ASKS, way=way)
    story.repo.run("dismiss", *story.repo.proposals())
    story.hear(*ASKS, *ASKS, way=way)
    assert (story.open(), story.repo.active()) == ([], ["old"])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("options", [(), ("--text", "Install with pnpm.")])
def test_later_corrections_count_for_the_new_rule(story, way, options):
    story.repo.commit_rule("old", NPM, basis="observed")
    story.hear(*ASKS, way=way)
    story.accept(*options)
    story.hear(*ASKS, way=way)
    [measured] = story.repo.json("report")["rules"]
    assert (story.open(), measured["before"], measured["after"]) == ([], 3, 3)


def test_the_old_words_do_not_come_back_through_their_id(story):
    story.repo.commit_rule("old", NPM, basis="observed")
    story.hear(*ASKS, way="cited")
    story.accept()
    story.hear(*["did you install the packages?"] * 3, way="cited")
    assert story.open() == []
    [pnpm] = story.repo.active()
    story.hear(*["use bun"] * 3, way="cited")
    assert story.open() == [("Use bun to install packages.", [pnpm])]
    story.accept()
    story.hear()
    assert story.open() == []


@pytest.mark.parametrize("way", WAYS)
def test_a_stated_rule_changes_by_one_commit_that_reverts(story, way):
    repo = story.repo
    repo.commit_rule("old", NPM)
    tree = repo.git("rev-parse", "HEAD:policy")
    story.hear(*ASKS, way=way)
    report = " ".join(repo.run("report").stdout.split())
    assert repo.active() == ["old"] and "replacement is proposed" in report
    story.accept()
    assert [(e["text"], e["basis"]) for e in repo.json("show")["rules"]] == [(PNPM, "explicit")]
    repo.git("revert", "--no-edit", "HEAD")
    story.hear()
    assert (repo.git("rev-parse", "HEAD:policy"), story.open()) == (tree, [])


def test_the_check_for_the_old_command_goes_and_the_person_is_told(story):
    steps = '{must: {run: ["make lint"]}, before: {run: ["git commit *"]}}'
    story.repo.commit_rule("old", LINT, steps=steps, enforced="remind")
    story.hear(*["run mise run lint before you commit"] * 3)
    assert "check goes with it" in story.repo.run("review").stdout
    story.accept()
    [rule] = story.repo.json("show")["rules"]
    assert (rule["text"], rule["steps"], rule["enforced"]) == (MISE, None, False)


def test_each_rule_that_names_the_old_tool_is_reworded(story):
    story.repo.commit_rule("old", NPM)
    story.repo.commit_rule("other", "Publish with npm.")
    story.hear(*["use pnpm, not npm"] * 3)
    story.repo.run("accept", "use-pnpm")
    story.hear()
    assert story.open() == [("Publish with pnpm.", ["other"])]


def test_a_refused_call_may_be_among_the_rules_corrections(repo, tmp_path):
    repo.commit_rule("old", NPM)
    turns = agents.prompt("Install it"), *agents.refused("use npm to install packages")
    log = agents.write_lines(tmp_path / "s.jsonl", agents.session(1, *turns))
    assert [each["id"] for each in repo.json("scan", log)["candidates"]].count("old") == 1
