"""Where each agent keeps its logs."""

#: The names that `--from` takes, besides `all` and `none`.
AGENTS = (
    "claude",
    "codex",
    "cursor",
    "copilot",
    "gemini",
    "opencode",
    "cline",
    "roo",
    "aider",
    "specstory",
)
