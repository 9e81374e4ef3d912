"""Where each agent reads rules that are one person's."""

from collections.abc import Sequence
from pathlib import Path

from prefpolicy.outputs.files import real
from prefpolicy.outputs.loading import Checkout, text_of
from prefpolicy.readers.agents.places import users_folder
from prefpolicy.sync.personal import codex

#: The agents with a file for all projects. Claude Code is last, as it may import another's.
WITH_USERS_FILE = ("codex", "gemini", "claude")
#: In a checkout. CLAUDE.local.md and AGENTS.override.md will not do: they hide AGENTS.md.
RULE_FILES = {
    "claude": ".claude/rules/prefpolicy.local.md",
    "codex": codex.CONFIG_FILE,
    "cursor": ".cursor/rules/prefpolicy.local.mdc",
    "copilot": ".github/instructions/prefpolicy.local.instructions.md",
    "cline": ".clinerules/prefpolicy.local.md",
    "roo": ".roo/rules/prefpolicy.local.md",
}
SERVABLE = (*RULE_FILES, "gemini")


def users_file(agent: str) -> Path:
    folder = users_folder(agent).absolute()
    if agent == "claude":
        return folder / "rules/prefpolicy.md"
    if agent == "gemini":
        return folder / Checkout(folder).gemini_names()[0]
    override = folder / "AGENTS.override.md"
    return override if text_of(override).strip() else folder / "AGENTS.md"


def users_outputs(agent: str, outputs: Sequence[Path]) -> set[Path]:
    """Those of `outputs` that the agent reads in every project."""
    paths = set(map(real, outputs))
    nowhere = Path(Path.home().anchor, "no-project")
    return Checkout(nowhere, dict.fromkeys(paths, "")).loaded_by(agent) & paths


def reads_file_in(top: Path, agent: str) -> bool:
    """Whether the agent would read its file in this checkout, and lose nothing else by it."""
    if agent == "roo":  # It reads these files only where it has no folder of rules.
        older = (top / name for name in (".roorules", ".clinerules"))
        return (top / ".roo/rules").is_dir() or not any(map(Path.is_file, older))
    return agent != "codex" or codex.reads_config_in(top)
