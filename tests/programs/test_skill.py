"""The skill, carried out by a scripted model through each program's own tools."""

import json
import re

from tests.programs.agents import AGENTS, only
from tests.programs.person import printed_json, uncommitted, warnings
from tests.programs.skill import commands_in, opening, play, shell
from tests.support.agents import prompt, rollout, session, write_lines
from tests.support.llm import TEST, answer, request_in

#: What a person types can hold quotes, a shell's signs and the name of a command.
QUOTE = 'it\'s "$HOME", so do add a test'


def write_log(agent, number, texts):
    """One conversation, where the program would have saved it."""
    project = str(agent.sandbox.project)
    if agent.name == "claude":
        path, records = "projects/p", session(number, *map(prompt, texts), cwd=project)
    elif agent.name == "codex":
        path, records = "sessions/2026/09/01", rollout(f"t{number}", *texts, cwd=project)
    else:
        agent.sandbox.write(agent.folder / "tmp/p/.project_root", project)
        path, records = "tmp/p/chats", [{"sessionId": f"s{number}", "projectHash": "p"}]
        records += [{"id": text, "type": "user", "content": text} for text in texts]
    name = "rollout" if agent.name == "codex" else "session"
    write_lines(agent.folder / path / f"{name}-{number}.jsonl", records)


def printed_request(output):
    """The prompt in what `study` printed, which is JSON at first and then plain text."""
    if start := re.search(r'\{\s*"task"', output):
        return json.JSONDecoder().raw_decode(output, start.start())[0].get("prompt")
    return output


def test_the_skill_reads_300_prompts_and_ends_in_a_proposal(agent, sandbox):
    typed = [f"Ticket {n}: {'look at the parser once more, ' * 4}{QUOTE} {n}." for n in range(300)]
    for number in range(10):
        write_log(agent, number + 1, typed[number::10])
    sandbox.run("prefpolicy", "init", "--agent", agent.name)
    seen = []

    def steps(request):
        study, give, propose = commands_in((yield opening(agent, request, "prefpolicy")).text)
        output = (yield shell(agent, study)).output
        while printed := printed_request(output):
            assert "Error:" not in printed
            asked = request_in(printed)
            seen.extend(each["text"] for each in asked.get("messages", ()))
            reply = answer(asked | {"messages": asked.get("messages", [])[:9]}, {QUOTE: TEST})
            reply["request"] = re.search(r'"request": "(\w+)"', printed)[1]
            written = json.dumps(reply).replace("'", r"\u0027")
            output = (yield shell(agent, give.replace("JSON", written))).output
        yield shell(agent, propose)

    asked = play(agent, steps)
    assert sorted(each for each in seen if each.startswith("Ticket")) == sorted(typed)
    assert [each["text"] for each in printed_json(sandbox, "review")["proposals"]] == [TEST]
    assert printed_json(sandbox, "status")["unread"] == 0
    # Gemini CLI asks about the skill, prefpolicy and echo, and Codex also about each answer.
    answers = sum("Took the answer" in (each.output or "") for each in agent.model.turns)
    assert len(asked) == {"claude": 1, "gemini": 3, "codex": 1 + answers}[agent.name]
    assert uncommitted(sandbox) == ""


def test_dont_ask_again_covers_the_skill_and_no_command_that_decides(agent, sandbox):
    sandbox.run("prefpolicy", "init", "--agent", agent.name)
    skill = next(sandbox.project.glob(".*/skills/prefpolicy/SKILL.md")).read_text()
    study, give, propose = commands_in(skill)
    here, program = study.partition(" study")[0], study.split()[0]
    allowed = [study, give.replace("JSON", "{}"), "git commit --allow-empty -m Start"]
    free = [give.replace("JSON", '{"quote": "prefpolicy, do add it or accept it"}'), propose]
    free += [f"{here} show add-a-test", "git commit --allow-empty -m 'prefpolicy: add a test'"]
    deciding = [f"{here} accept one", f"{here} add --help", f"{here} import", f"{program} sync"]
    deciding += [f"{program} -C . accept two", f"{here} show && {program} forget three"]
    if agent.name == "codex":  # It allows no more of git or echo than the very command.
        allowed, free = [study], free[1:-1]
    else:  # As a plugin's skill names the program.
        allowed.append("prefpolicy study")
        deciding.append("prefpolicy accept four")
    calls = {command: shell(agent, command) for command in (*allowed, *free, *deciding)}
    asked = play(agent, lambda _: (call for call in calls.values()))
    asked = [command for command, call in calls.items() if call in asked]
    assert asked[0] == study
    assert [each for each in asked if each not in allowed] == deciding


@only("codex", "gemini")
def test_with_the_skills_of_all_three_a_program_finds_only_its_own(agent, sandbox):
    sandbox.run("prefpolicy", "init", *(f"--agent={name}" for name in AGENTS))
    with agent.start() as conversation:
        listed = conversation.say("Add a parser.").text
        assert warnings(agent, conversation) == []
    assert set(re.findall(r"project/\.(\w+)/skills", listed)) == {agent.name}
