"""What a project's own instruction files already tell an agent."""

from collections.abc import Iterator

from prefpolicy.git.workspace import Workspace
from prefpolicy.mine.candidate import PastRule
from prefpolicy.outputs.formats.bullets import BEGIN, END
from prefpolicy.outputs.formats.markdown import Document
from prefpolicy.policy import yamlio
from prefpolicy.policy.rule import MAX_TEXT, Rule, make_id
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")


def written_instructions(workspace: Workspace, commit: str) -> list[PastRule]:
    """Each list item and each line of prose, as a rule that is known already."""
    found = {}
    for name, content in workspace.git.blobs(f"{commit}:{path}" for path in FILES).items():
        for line, words in _statements(yamlio.decode(content)):
            text = shorten(redact(words), MAX_TEXT)
            rule = Rule(id=make_id(text[:20], "written", text), text=text)
            reason = f"written at {name.partition(':')[2]}:{line}"
            found[rule.id] = PastRule(rule, "known", reason=reason)
    return list(found.values())


def _statements(text: str) -> Iterator[tuple[int, str]]:
    document, is_ours = Document(text), False
    items = document.items()
    listed = {at: "" for item in items for at in range(item.start, item.end)}
    listed |= {item.start: item.text for item in items}
    for at, line in enumerate(document.prose):
        is_ours = BEGIN in line or (is_ours and END not in line)
        words = listed.get(at, line).strip()
        if not is_ours and " " in words and not words.startswith(("#", "<", "|")):
            yield at + 1, words
