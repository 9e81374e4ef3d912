"""Ask Claude Code one request."""

import json
from pathlib import Path

from prefpolicy.llm.agents.calling import (
    ROLE,
    result_of,
    run,
)
from prefpolicy.llm.programs import Program
from prefpolicy.llm.protocol import (
    Request,
)


def ask(program: Program, model: tuple[str, ...], request: Request, scratch: Path) -> str:
    # --safe-mode turns off hooks, ours too. --bare would also ignore a subscription's login.
    output = run(
        program,
        request["prompt"],
        *("-p", *model, "--output-format", "json", "--json-schema", json.dumps(request["schema"])),
        *("--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"),
        *("--system-prompt", ROLE),
        # Otherwise it attaches the file that a quoted @path names.
        CLAUDE_CODE_DISABLE_ATTACHMENTS="1",
        # Otherwise it retries for minutes. One retry lets it renew a login.
        CLAUDE_CODE_MAX_RETRIES="1",
        CLAUDE_CODE_RETRY_WATCHDOG="0",
    )
    result = result_of(output)
    answer = result.get("structured_output")
    return json.dumps(answer) if isinstance(answer, dict) else str(result.get("result") or "")
