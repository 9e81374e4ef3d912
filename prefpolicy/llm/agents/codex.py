"""Ask Codex one request."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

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
_INSTRUCTIONS = ("agents.md", "agents.override.md")
#: The fields by which a model's entry in Codex's catalogue gives it tools that no setting removes.
_TOOL_FIELDS: dict[str, object] = {
    **dict.fromkeys(("tool_mode", "multi_agent_version", "apply_patch_tool_type")),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def ask(program: Program, model: tuple[str, ...], request: Request, scratch: Path) -> str:
    # The user's config is loaded, as it says where their text may go. So each part is turned off.
    role, answer = write(scratch / "role.md", ROLE), scratch / "answer.json"
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
    config = _read_config(home / "config.toml")
    # A request of `eval` brings its own policy, and must get no other.
    variables = _hide_instructions(home, config, scratch / "home") if "policy" in request else {}
    names = config.get("mcp_servers", ())
    servers = ", ".join(f"{_toml(name)} = {{enabled = false}}" for name in names)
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
        **variables,
    )
    return answer.read_text("utf-8", "replace") if answer.exists() else ""


def _hide_instructions(home: Path, config: dict[str, Any], links: Path) -> dict[str, str]:
    """Variables for a home that links to all but the user's AGENTS.md, which no setting hides."""
    hidden = [path for path in home.glob("*") if path.name.lower() in _INSTRUCTIONS]
    if not any(path.is_file() and path.stat().st_size for path in hidden):
        return {}
    # A login in the keyring is tied to the home's path. Windows may allow no links.
    if config.get("cli_auth_credentials_store", "file") == "file":
        with suppress(OSError):
            links.mkdir()
            for path in set(home.iterdir()) - set(hidden):
                (links / path.name).symlink_to(path, path.is_dir())
            return {"CODEX_HOME": str(links)}
    raise Refused(f"was not started, as it would read {hidden[0]} on both sides. Move that aside")


def _read_config(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Refused(f"was not started, as {path} cannot be read: {error}") from None


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
