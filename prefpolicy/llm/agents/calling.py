"""What the calls to the three agents share."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from prefpolicy.llm.programs import Program
from prefpolicy.llm.protocol import (
    Answer,
    Unusable,
    json_objects,
    quote,
)

ROLE = "Answer the user's request with one JSON object. Use no tools."


def run(program: Program, text: str, *arguments: str, **variables: str) -> str:
    program = replace(program, words=(*program.words, *arguments), variables=variables)
    return program.run(text)


def write(path: Path, text: str) -> str:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return str(path)


def escaped(prompt: str, sign: str) -> str:
    """Messages are quoted as JSON, in which an escape means the same as its character."""
    return re.sub(sign, lambda found: f"\\u{ord(found[0]):04x}", prompt)


def printed_objects(output: str) -> list[dict[str, Any]]:
    """In its verbose view, Claude Code prints one array of all its messages."""
    with suppress(ValueError, RecursionError):
        if isinstance(first := json.JSONDecoder().raw_decode(output.lstrip())[0], list):
            return [each for each in first if isinstance(each, dict)]
    return list(json_objects(output))


def result_of(output: str) -> Answer:
    """The object in which Claude Code or Gemini CLI gives its answer."""
    results = [each for each in printed_objects(output) if each.get("type", "result") == "result"]
    if not results or error_in(results[-1]):
        raise Unusable(f"printed no result: {quote(output) or '(nothing)'}", output)
    return results[-1]


def error_in(printed: Answer) -> tuple[str, object] | None:
    """The message and the status, if this object of an agent's reports a failure."""
    if printed.get("is_error"):
        message = printed.get("result") or " ".join(map(str, printed.get("errors") or "?"))
        return str(message), printed.get("api_error_status") or printed.get("subtype")
    if isinstance(error := printed.get("error"), dict):
        return str(error.get("message", error)), error.get("code")
    return None
