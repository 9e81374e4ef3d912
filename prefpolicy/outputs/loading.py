"""Which instruction files each coding agent loads, and why it might miss an output."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.files import absolute, read_text_file, real
from prefpolicy.outputs.formats.bullets import BEGIN, END, READ_LIMIT
from prefpolicy.outputs.formats.markdown import Document
from prefpolicy.outputs.handwritten import globs_of
from prefpolicy.readers.agents.places import users_folder

#: By the name that `--from` takes. SpecStory only records other agents, and reads nothing.
TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "cursor": "Cursor",
    "copilot": "Copilot",
    "opencode": "OpenCode",
    "cline": "Cline",
    "roo": "Roo Code",
    "aider": "Aider",
}
#: Claude Code reads AGENTS.md only where there is none of these.
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
AIDER_CONFIG = ".aider.conf.yml"
IMPORT = re.compile(r"(?<!\S)@(\S+\.md)\b")

#: Files that only some versions or front ends of an agent read.
_SOMETIMES = {"cursor": ("CLAUDE.md",), "copilot": (*CLAUDE_FILES, "GEMINI.md")}
_IMPORT_DEPTH = 4
#: Gemini's settings may have comments, so they are not JSON.
_GEMINI_NAMES = re.compile(r'(?m)^(?:(?!//).)*"fileName"\s*:\s*(\[[^\]]*\]|"[^"]*")')
_AIDER_READS = re.compile(r"(?m)^read:(.*(?:\n\s*- .*)*)")


def text_of(path: Path) -> str:
    with suppress(PolicyError, OSError):
        return read_text_file(path).text
    return ""


@lru_cache(maxsize=64)
def imported_names(text: str) -> list[str]:
    """What `@path` names in `text`. Agents skip code and comments."""
    prose = re.sub(r"`[^`\n]*`|<!--.*", "", "\n".join(Document(text).prose)) if "@" in text else ""
    return IMPORT.findall(prose)


@dataclass(frozen=True)
class Checkout:
    """The files under `top`, as they would be after a change. Every path is a real one."""

    top: Path
    #: The text that would be added to each file, which need not exist yet.
    added: Mapping[Path, str] = field(default_factory=dict)
    _loaded: dict[str, set[Path]] = field(default_factory=dict, init=False)

    def exists(self, path: Path) -> bool:
        return real(path) in self.added or path.is_file()

    def text(self, path: Path) -> str:
        return text_of(path) + self.added.get(real(path), "")

    def loaded_by(self, agent: str) -> set[Path]:
        """The files that are always in the agent's context."""
        if agent not in self._loaded:
            self._loaded[agent] = set(map(real, self._files_of(agent)))
        return self._loaded[agent]

    def _files_of(self, agent: str) -> list[Path]:
        match agent:
            case "claude":
                folder = users_folder(agent)
                own = self.claude_files() or self._existing("AGENTS.md", ".claude/AGENTS.md")
                rules = [*self._under(folder / "rules"), *self._under(".claude/rules")]
                always = [
                    each for each in rules if each.suffix == ".md" and not globs_of(self.text(each))
                ]
                files = self._with_imports([*self._existing(folder / "CLAUDE.md"), *own, *always])
            case "codex":
                files = [
                    file
                    for folder in (users_folder(agent), self.top)
                    for file in self._first(folder / "AGENTS.override.md", folder / "AGENTS.md")
                ]
            case "gemini":
                folders, names = (users_folder(agent), self.top), self.gemini_names()
                files = self._with_imports(self._existing(*(a / b for a in folders for b in names)))
            case "cursor":
                rules = [each for each in self._under(".cursor/rules") if each.suffix == ".mdc"]
                files = self._existing("AGENTS.md", ".cursorrules")
                files += self._always(rules, "alwaysApply: true")
            case "copilot":
                files = self._existing("AGENTS.md", ".github/copilot-instructions.md")
                files += self._always(self._under(".github/instructions"), 'applyTo: "**"')
            case "opencode":
                files = self._existing("AGENTS.md") or self._existing("CLAUDE.md")
            case "aider":
                listed = _AIDER_READS.search(self.text(self.top / AIDER_CONFIG))
                files = self._existing(*re.findall(r"[\w./-]+", listed[1] if listed else ""))
            case _:
                folder_name = {"cline": ".clinerules", "roo": ".roo/rules"}[agent]
                files = [*self._existing("AGENTS.md"), *self._under(folder_name)]
        return files

    def maybe_loaded_by(self, agent: str) -> set[Path]:
        """The files that the agent always loads, and those that only some of its versions do."""
        return self.loaded_by(agent) | set(map(real, self._existing(*_SOMETIMES.get(agent, ()))))

    def claude_files(self) -> list[Path]:
        """The CLAUDE.md files here and above, which hide AGENTS.md. The user's own does not."""
        files = (folder / name for folder in (self.top, *self.top.parents) for name in CLAUDE_FILES)
        users = real(Path.home() / ".claude/CLAUDE.md")
        return [file for file in self._existing(*files) if real(file) != users]

    def gemini_names(self) -> list[str]:
        """Gemini CLI's setting `context.fileName`. The project's replaces the user's."""
        for folder in (self.top / ".gemini", users_folder("gemini")):
            if found := _GEMINI_NAMES.search(self.text(folder / "settings.json")):
                return re.findall(r'"([^"]+)"', found[1]) or ["GEMINI.md"]
        return ["GEMINI.md"]

    def imports(self, path: Path) -> list[Path]:
        names = imported_names(self.text(path))
        return self._existing(
            *(Path.home() / name[2:] if name[:2] == "~/" else path.parent / name for name in names)
        )

    def _with_imports(self, files: list[Path]) -> list[Path]:
        found = latest = files
        for _ in range(_IMPORT_DEPTH):
            latest = list({real(each) for file in latest for each in self.imports(file)})
            found = found + latest
        return found

    def _existing(self, *names: str | Path) -> list[Path]:
        return [self.top / name for name in names if self.exists(self.top / name)]

    def _first(self, *paths: Path) -> list[Path]:
        return [path for path in paths if real(path) in self.added or text_of(path).strip()][:1]

    def _under(self, name: str | Path) -> list[Path]:
        folder = self.top / name
        planned = [path for path in self.added if path.is_relative_to(real(folder))]
        return self._existing(folder, *folder.rglob("*"), *planned)

    def _always(self, files: Iterable[Path], header: str) -> list[Path]:
        """The files with `header`, and the planned ones, which will get it."""
        return [file for file in files if header in self.text(file) or not file.exists()]


class Fault(NamedTuple):
    message: str
    fix: str


def _imports(path: Path) -> list[Path]:
    return [absolute(path.parent / name) for name in imported_names(text_of(path))]


def where_read(path: Path) -> Path:
    """For a CLAUDE.md or GEMINI.md that only imports AGENTS.md, that file. Otherwise `path`."""
    said = re.sub(r"(?m)^#.*", "", IMPORT.sub("", text_of(path))).strip()
    shared = [each for each in _imports(path) if each.name == "AGENTS.md" and each.is_file()]
    return shared[0] if shared and not said and path.name in ("CLAUDE.md", "GEMINI.md") else path


def placement_faults(path: Path, name: str) -> Iterator[Fault]:
    """Why an agent would miss the output at `path`, or read it twice. `name` is for display."""
    text, agents = text_of(path), path.with_name("AGENTS.md")
    if path.suffix == ".md" and "/.cursor/rules/" in path.as_posix():
        yield Fault(f"Cursor ignores {name}.", f"Use {name}c in its place.")
    if (
        path.name.startswith("AGENTS.")
        and text.encode(errors="replace").find(END.encode()) > READ_LIMIT
    ):
        yield Fault(
            f"Codex reads 32 KiB of {name}, and the block ends later.", "Move the block up."
        )
    override = text_of(path.with_name("AGENTS.override.md"))
    if path == agents and override.strip() and BEGIN not in override:
        message = f"Codex reads AGENTS.override.md in place of {name}."
        yield Fault(message, "Make that file an output too, or remove it.")
    claude = {each: file for each in CLAUDE_FILES if (file := path.parent / each).is_file()}
    reached = {real(one) for file in claude.values() for one in (file, *_imports(file))}
    if claude and agents.is_file() and real(agents) not in reached:
        hider = next(iter(claude))
        is_missed = path == agents and BEGIN not in text_of(claude[hider])
        if is_missed or (path.name == hider and text.startswith(BEGIN)):
            message = f"Claude Code reads {hider} in place of AGENTS.md."
            yield Fault(message, f"Add the line @{'../' * hider.count('/')}AGENTS.md to {hider}.")
    block = {line for line in text.partition(BEGIN)[2].splitlines() if line.startswith("- ")}
    for other in _imports(path):
        if block.intersection(text_of(other).partition(BEGIN)[2].splitlines()):
            message = f"{name} imports {other.name}, so its agent reads the rules twice."
            yield Fault(message, f"Remove {name} from the outputs, and delete its block.")
