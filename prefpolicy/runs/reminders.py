"""Judge an agent's event by the enforced rules, and word the answer as that agent takes it."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from prefpolicy.policy.steps import REMINDER_OPENING, Ban, Steps
from prefpolicy.readers.calls.call import Call, CallReader, ends_turn
from prefpolicy.readers.json_fields import Record, fingerprint, label, part, words
from prefpolicy.runs.enforced import EnforcedRule
from prefpolicy.runs.notes import is_first
from prefpolicy.steps.evaluator import is_before, matter_of, occasions
from prefpolicy.steps.shell import joined
from prefpolicy.steps.step import Step, steps_of

#: The id that the event's own calls get, which no log has.
_NOW = "now"
_MONTH = 30 * 86_400


class Breach(NamedTuple):
    rule: EnforcedRule
    #: What stays the same when the agent tries again, and differs for a later breach.
    occasion: object


def breaches(rules: Sequence[EnforcedRule], event: Record, top: Path) -> list[Breach]:
    """The log is read only if the event could be an occasion for some rule's `steps`."""
    reader: CallReader = import_module(f"prefpolicy.readers.calls.{_agent_of(event)}")
    now = list(steps_of(_calls_in(event, reader), str(top)))
    earlier = cache(lambda: list(steps_of(_earlier_calls(event, reader), str(top))))
    found = []
    for rule in rules:
        if isinstance(rule.check, Ban):
            if any(each.verdict != "kept" for each in occasions(rule.check, now)):
                judged = occasions(rule.check, [*map(_on_branch, now)])
                broken = (each.step for each in judged if each.verdict == "broken")
                found += [Breach(rule, matter_of(rule.check, step)) for step in broken][:1]
        elif any(is_before(rule.check, step) for step in now):
            judged = occasions(rule.check, [*earlier(), *now])
            past = sum(each.step.call.id != _NOW for each in judged)
            for verdict, step, cause in judged:
                if verdict == "broken" and step.call.id == _NOW:
                    # A further edit earns a new reminder, but a turn must be able to end.
                    since = cause.call.id if cause and rule.check.before else ""
                    found.append(Breach(rule, (past, since)))
                    break
    return found


def _agent_of(event: Record) -> str:
    if event["hook_event_name"] in ("BeforeTool", "AfterAgent"):
        return "gemini"
    return "codex" if "turn_id" in event else "claude_code"


def _is_stop(event: Record) -> bool:
    return "tool_name" not in event


def _calls_in(event: Record, reader: CallReader) -> list[Call]:
    if _is_stop(event):
        reply = words(event.get("last_assistant_message") or event.get("prompt_response"))
        return [Call("stop", id=_NOW)] * (ends_turn(reply) and not event.get("background_tasks"))
    calls = reader.calls_of(label(event, "tool_name"), part(event, "tool_input"))
    folder = words(event.get("cwd"))
    return [call._replace(id=_NOW, folder=joined(folder, call.folder)) for call in calls]


def _earlier_calls(event: Record, reader: CallReader) -> list[Call]:
    """An agent can be told to keep no log. Then nothing is known of what it did."""
    log = Path(words(event.get("transcript_path")))
    calls = reader.earlier_calls(log, event) if log.name else []
    return calls if log.is_file() else [Call("unseen")]


def _on_branch(step: Step) -> Step:
    if step.branch or not step.worktree:
        return step
    return step._replace(branch=_branch_in(step.worktree))


def _branch_in(worktree: str) -> str:
    from prefpolicy.git.local import ask

    return ask(Path(worktree), "branch", "--show-current") or "HEAD"


def answer_for(found: Sequence[Breach], event: Record, private: Path) -> Record | None:
    """A denial comes first, then a reminder that has not been given, then a question.

    A second such call in the same reply of the model looks like the retry, and so goes through.
    """
    agent, session = _agent_of(event), label(event, "session_id")
    if denied := [each for each in found if each.rule.how == "deny"]:
        return _turning_back(event, denied, "This call was not run. It is never allowed here.")
    reminded = [
        each
        for each in found
        if each.rule.how == "remind"
        and is_first(
            private / "reminded", fingerprint(session, each.rule.id, each.occasion), _MONTH
        )
    ]
    if reminded and _is_stop(event):
        return _turning_back(event, reminded, "If that does not apply now, say why and stop.")
    if reminded:
        retry = "This call was not run. If the rule does not apply now, repeat it, and it will be."
        return _turning_back(event, reminded, retry)
    asked = [each for each in found if each.rule.how == "ask"]
    if asked and agent == "claude_code":
        return _for_tool("ask", _rules_in_words(asked))
    # Asked to ask, Codex runs the call, and Gemini CLI waits for ever if it has no terminal.
    if asked:
        return _turning_back(event, asked, "This call was not run. Ask the user to do it.")
    return None


def _rules_in_words(found: Sequence[Breach]) -> str:
    lines = []
    for rule, _ in found:
        lines.append(f"{REMINDER_OPENING} A rule of this project: {rule.sentence}")
        if isinstance(rule.check, Steps):
            lines.append(f"Still to do: {rule.check.must.in_words()}.")
        else:
            lines.append(f"That is: {rule.check.in_words()}.")
    return "\n".join(lines)


def _turning_back(event: Record, found: Sequence[Breach], advice: str) -> Record:
    agent, reason = _agent_of(event), f"{_rules_in_words(found)}\n{advice}"
    if _is_stop(event) and agent == "claude_code":  # It shows `block` as an error.
        return {"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": reason}}
    if _is_stop(event):
        return {"decision": "block", "reason": reason}
    if agent == "gemini":  # It shows the person only `systemMessage`.
        return {"decision": "deny", "reason": reason, "systemMessage": _rules_in_words(found)}
    return _for_tool("deny", reason)


def _for_tool(decision: str, reason: str) -> Record:
    answer = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}
