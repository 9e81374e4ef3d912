"""Read the logs of agents, and of the platforms where people correct them. One module a format.

Start at `turns.py`, which makes events of a reader's conversations. `places.py` says where each
agent keeps its logs, and `prompt_hook.py` reads what a prompt hook receives.

These forms were never checked on a real log: Roo Code's, Cline's `ui_messages.json`, Cursor's
plain-text transcripts, OpenCode's export and older files, and plain lists of messages. Apart from
Claude Code, only Cline's and aider's real logs held a refused call. The other readers take the
shape of a refusal from their programs' sources, or from other people's accounts of them.
"""
