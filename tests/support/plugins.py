"""The files that make this repository a plugin or an extension. `make docs` writes them."""

import json
from pathlib import Path

from prefpolicy import __version__
from prefpolicy.install.agents import hook_command, skill_text
from prefpolicy.install.hook_settings import hooks_for

ROOT = Path(__file__).parents[2]
#: Not the name of the skill that `init` installs, or Gemini CLI would warn of a conflict.
SKILL = "learn-from-corrections"


def plugin_files():
    """Text by path. Gemini CLI reads the top of the repository, and the others read plugin/."""
    about = {
        "name": "prefpolicy",
        "description": "Turn the corrections you keep giving into reviewed rules in git. "
        "Needs the prefpolicy command on PATH.",
    }
    manifest = about | {"version": __version__}
    hooks = {
        "hooks/hooks.json": "gemini",
        "plugin/hooks/hooks.json": "claude",
        "plugin/hooks/codex.json": "codex",
    }
    objects = {
        ".claude-plugin/marketplace.json": about
        | {"owner": {"name": "prefpolicy"}, "plugins": [about | {"source": "./plugin"}]},
        "plugin/.claude-plugin/plugin.json": manifest | {"author": {"name": "prefpolicy"}},
        "plugin/.codex-plugin/plugin.json": manifest | {"hooks": "./hooks/codex.json"},
        "gemini-extension.json": manifest,
    }
    for name, agent in hooks.items():
        objects[name] = {"hooks": hooks_for(agent, hook_command("prefpolicy"))}
    skill = skill_text("prefpolicy", "").replace("name: prefpolicy", f"name: {SKILL}", 1)
    return {name: json.dumps(each, indent=2) + "\n" for name, each in objects.items()} | {
        f"{folder}/{SKILL}/SKILL.md": skill for folder in ("skills", "plugin/skills")
    }


if __name__ == "__main__":
    for name, text in plugin_files().items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, "utf-8", newline="\n")
