"""Ask Codex one request."""

import json
import os
from contextlib import suppress
from pathlib import Path

from prefpolicy.llm.agents.calling import (
    ROLE,
    escaped,
    run,
    write,
)
from prefpolicy.llm.programs import Program
from prefpolicy.llm.protocol import (
    NoAnswer,
    Refused,
    Request,
)

_FEATURES = (
    *("apps", "code_mode_host", "goals", "hooks", "image_generation", "memories", "multi_agent"),
    *("multi_agent_v2", "plugins", "shell_snapshot", "shell_tool", "unbounded_connection_retries"),
    "view_image",
)
_SETTINGS = (
    *(f"features.{name}=false" for name in _FEATURES),
    *("tools.experimental_request_user_input.enabled=false", "tools.update_plan.enabled=false"),
    *('web_search="disabled"', "skills.include_instructions=false", "project_doc_max_bytes=0"),
    *('developer_instructions=""', "notify=[]", 'approval_policy="never"'),
)
#: The fields by which a model's entry in Codex's catalogue gives it tools that no setting removes.
_TOOL_FIELDS: dict[str, object] = {
    **dict.fromkeys(("tool_mode", "multi_agent_version", "apply_patch_tool_type")),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def ask(program: Program, model: tuple[str, ...], request: Request, scratch: Path) -> str:
    # The user's config is loaded, as it says where their text may go. So each part is turned off.
    role, answer = write(scratch / "role.md", ROLE), scratch / "answer.json"
    servers = ", ".join(f"{_toml(name)} = {{enabled = false}}" for name in _servers())
    settings = [*_SETTINGS, f"mcp_servers={{{servers}}}"]
    settings.append(f"model_instructions_file={_toml(role)}")
    with suppress(NoAnswer, ValueError):  # An older release has no such command.
        models = json.loads(run(program, "", "debug", "models"))["models"]
        bare = json.dumps({"models": [each | _TOOL_FIELDS for each in models]})
        settings.append(f"model_catalog_json={_toml(write(scratch / 'models.json', bare))}")
    run(
        program,
        escaped(request["prompt"], r"\$(?=[\w-])"),  # $name loads a skill.
        # Without --json it prints the request, whose words could be taken for an error's.
        *("exec", *model, "--json", "--ephemeral", "--skip-git-repo-check"),
        *("--sandbox", "read-only", *(word for each in settings for word in ("-c", each))),
        *("--output-schema", write(scratch / "schema.json", json.dumps(request["schema"]))),
        *("--output-last-message", str(answer), "-"),
    )
    return answer.read_text("utf-8", "replace") if answer.exists() else ""


def _servers() -> list[str]:
    import tomllib

    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    try:
        return list(tomllib.loads(config.read_text("utf-8-sig")).get("mcp_servers", ()))
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        raise Refused(f"was not started, as {config} cannot be read: {error}") from None


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
