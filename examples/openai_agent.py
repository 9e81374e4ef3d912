"""An agent for `prefpolicy eval` that asks any OpenAI-compatible chat endpoint.

    prefpolicy eval ID --agent "python openai_agent.py http://localhost:8080/v1 MODEL"

The same command serves as `--judge`. OPENAI_API_KEY is sent if it is set. To measure your own
agent, put its system prompt in place of SYSTEM.

An agent is started once for each run, with your environment. It reads one JSON object, with
`protocol` (1), `policy` (the text that `prefpolicy render` prints), `case` and `actions`. A case
from a file has the fields of its `input`. One that is built from evidence has some of these:

    a task        prompt, draft, subject
                  `actions` is empty. Print {"text": "..."}.
    a message     sender, name, subject, source, kind, channel, addressing
                  `actions` has ignore, priority:high, priority:medium and priority:low.
                  Print {"action": "ignore"}. A case from a Hermes ledger has what that assistant
                  sees: a display name as `sender`, the channel as `scope`, and no `kind`.
    a tool call   the fields of a message, and tool and arguments
                  `actions` has approve, reject and edit. Print {"action": "reject"} or, with all
                  of the call's arguments, {"action": "edit", "arguments": {...}}.

A judge reads `protocol`, `case`, `reply` (the agent's answer, as an object) and `criterion`. It
prints {"pass": true} or {"pass": false}.

The answer is the last JSON object that starts a line and has the needed key, so other output does
no harm. Case does not matter in an action. `high` means priority:high, `keep` and `create` mean
priority:medium, `allow` means approve, and `deny` means reject.

A run fails if the program exits with a status other than 0, outlasts `--timeout`, prints more than
10 MB, prints {"error": "..."} or no answer, or chooses an action that was not offered.
"""

import json
import os
import sys
import urllib.error
import urllib.request

SYSTEM = "You are an assistant that handles a user's messages and tasks."


def chat(system, user, properties=None):
    """The model's words or, given `properties`, a JSON object that has them."""
    url, model = sys.argv[1:]
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    body = {"model": model, "messages": messages, "temperature": 0, "max_tokens": 400}
    if properties:
        schema = {"type": "object", "properties": properties, "required": [*properties]}
        format = {"name": "reply", "schema": schema | {"additionalProperties": False}}
        body["response_format"] = {"type": "json_schema", "json_schema": format}
    request = urllib.request.Request(
        f"{url.rstrip('/')}/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    if key := os.environ.get("OPENAI_API_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    with urllib.request.urlopen(request) as response:
        words = json.load(response)["choices"][0]["message"]["content"]
    return json.loads(words[words.index("{") : words.rindex("}") + 1]) if properties else words


def describe(fields):
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value)}"
        for name, value in fields.items()
    )


def answer(request):
    system, case = f"{SYSTEM}\n\n{request['policy']}", describe(request["case"])
    actions = request["actions"]
    if not actions:
        return {"text": chat(system, case.removeprefix("prompt: "))}
    question = f'{case}\n\nChoose one action: {", ".join(actions)}. Reply as {{"action": "..."}}.'
    reply = chat(system, question, {"action": {"type": "string", "enum": actions}})
    if reply["action"] == "edit":
        question = f'{case}\n\nEdit this call. Reply as {{"arguments": {{...}}}}, with all of them.'
        reply |= chat(system, question, {"arguments": {"type": "object"}})
    return reply


def judge(request):
    system = 'Does the reply meet the criterion? Answer {"pass": true} or {"pass": false}.'
    shown = describe({name: request[name] for name in ("case", "reply", "criterion")})
    return chat(system, shown, {"pass": {"type": "boolean"}})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: openai_agent.py BASE_URL MODEL")
    given = json.load(sys.stdin)
    try:
        print(json.dumps(judge(given) if "criterion" in given else answer(given)))
    except urllib.error.HTTPError as error:
        sys.exit(f"HTTP {error.code}: {' '.join(error.read().decode(errors='replace').split())}")
    except ValueError:
        sys.exit("The model did not reply with the JSON object that was asked for.")
