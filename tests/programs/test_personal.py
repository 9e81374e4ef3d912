"""A personal rule reaches the model beside the team's, and only where it should."""

from tests.programs.test_delivery import RULE, counts

HERE, EVERYWHERE = 'Say "done" only after a run.', "Keep each reply short."


def test_personal_rules_reach_the_model_until_they_are_forgotten(agent, sandbox, model):
    if agent.name == "codex":  # As after its dialog at the first start.
        agent.configure(tables=f'[projects."{sandbox.project}"]\ntrust_level = "trusted"')
    sandbox.run("prefpolicy", "init", "--no-hooks", "--from", agent.name, "--to", "AGENTS.md")
    sandbox.run("prefpolicy", "add", RULE)
    other, linked = sandbox.folder / "project-two", sandbox.folder / "linked"
    sandbox.run("git", "init", other)
    sandbox.run("git", "worktree", "add", linked)
    for text, start, flags in ((HERE, "say", ()), (EVERYWHERE, "keep", ("--scope", "global"))):
        sandbox.run("prefpolicy", "add", text, "--propose")
        sandbox.run("prefpolicy", "accept", "--mine", start, *flags)
    assert not sandbox.run("git", "status", "--porcelain").stdout
    assert "outputs    ok" in sandbox.run("prefpolicy", "doctor", code=None).stdout

    def read_in(folder):
        folder.mkdir(exist_ok=True)
        agent.ask("Add a parser.", cwd=folder)
        return counts(model.turns[-1], RULE, HERE, EVERYWHERE)

    assert read_in(sandbox.project / "src") == read_in(linked) == [1, 1, 1]
    assert read_in(other) == [0, 0, 1]
    for start in ("say", "keep"):
        sandbox.run("prefpolicy", "forget", start)
    assert read_in(sandbox.project) == [1, 0, 0]
