"""Choose the files through which each agent reads every rule once."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.outputs.files import real
from prefpolicy.outputs.formats.scoped import NAMES
from prefpolicy.outputs.handwritten import by_hand
from prefpolicy.outputs.loading import CLAUDE_FILES, Checkout, text_of, where_read

#: `clean`: it can be committed with nothing of a person's in it. `private`: git does not track it.
#: `taken`: it cannot be written now.
FileState: TypeAlias = Literal["clean", "private", "taken"]

#: Where an agent's block may go, the best first. An agent that is not here has AGENTS.md.
_PREFERRED_FILES = {
    "claude": ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
    "codex": ("AGENTS.md", "AGENTS.override.md"),
    "cursor": (".cursor/rules/prefpolicy.mdc", "AGENTS.md"),
    "copilot": (".github/copilot-instructions.md", "AGENTS.md"),
    "opencode": ("AGENTS.md", "CLAUDE.md"),
}
#: These are made only when no other file will do.
_UNUSUAL = (".claude/CLAUDE.md", "AGENTS.override.md")
_MOST_STEPS = 3


class Placement(NamedTuple):
    """Give a file the block or, with `imports`, a line that imports that other file."""

    path: Path
    imports: Path | None = None
    #: The block is kept on this machine alone.
    is_private: bool = False

    @property
    def line(self) -> str:
        if not self.imports:
            return ""
        name = Path(os.path.relpath(self.imports, self.path.parent)).as_posix()
        # Gemini CLI documents only paths that start with a dot.
        return f"@{name}" if "CLAUDE" in self.path.name or name[0] == "." else f"@./{name}"


@dataclass
class Layout:
    """A checkout, the agents that work in it, and the outputs that it has or is given."""

    top: Path
    agents: Sequence[str]
    #: Real paths, which need not exist yet.
    outputs: Collection[Path]
    state_of: Callable[[Path], FileState]
    #: Whether there are AGENTS.md files in subfolders. A new CLAUDE.md would hide them.
    has_nested: bool = False

    @property
    def _shared(self) -> Path:
        return real(self.top / "AGENTS.md")

    def steps(self) -> Sequence[Placement]:
        """The best combination of up to three placements. It is empty if none would help."""
        before = Checkout(self.top)
        #: What people wrote, by the agent that reads it. A teammate may use one of these two.
        written = {
            agent: {file for file in before.loaded_by(agent) if _has_handwritten_text(file)}
            for agent in {*self.agents, "claude", "codex"}
        }
        choices, best = self._choices(), tuple[Placement, ...]()
        fewest = self._faults(best, written)
        for count in range(1, _MOST_STEPS + 1):
            if not any(fewest):
                break
            plans = combinations(choices, count)
            for plan in sorted(plans, key=lambda plan: sum(choices[step] for step in plan)):
                if (faults := self._faults(plan, written)) < fewest:
                    best, fewest = plan, faults
                if not any(fewest):
                    break
        return best

    def sole_reader(self, path: Path, steps: Sequence[Placement]) -> str | None:
        """The only agent that reads `path`, if that agent supports path-scoped files."""
        checkout = self.after(steps)
        # A teammate's Codex or Gemini CLI reads the repository without any set-up.
        readers = {
            a for a in {*self.agents, "codex", "gemini"} if path in checkout.maybe_loaded_by(a)
        }
        agent = readers.pop() if len(readers) == 1 else None
        return agent if agent in NAMES and path.name != "AGENTS.md" else None

    def after(self, steps: Sequence[Placement]) -> Checkout:
        added = dict.fromkeys(self.outputs, "")
        for step in steps:
            added[step.path] = f"{added.get(step.path, '')}\n\n{step.line}\n"
        return Checkout(self.top, added)

    def _faults(self, steps: Sequence[Placement], written: dict[str, set[Path]]) -> tuple[int, ...]:
        """The number of faults of each kind, the most serious kind first."""
        checkout = self.after(steps)
        blocks = {*self.outputs, *(step.path for step in steps if not step.imports)}
        hidden = sum(len(files - checkout.loaded_by(agent)) for agent, files in written.items())
        hidden += self._hides_from_teammates(checkout, steps)
        copies = [len(checkout.maybe_loaded_by(agent) & blocks) for agent in self.agents]
        unsure = sum(not checkout.loaded_by(agent) & blocks for agent in self.agents)
        return (
            hidden,
            copies.count(0),
            sum(count > 1 for count in copies),
            unsure,
            sum(step.is_private for step in steps),
            sum(self._is_last_resort(step) for step in steps),
        )

    def _hides_from_teammates(self, checkout: Checkout, steps: Sequence[Placement]) -> bool:
        """Whether the first committed CLAUDE.md would hide an AGENTS.md in other clones."""
        claude_files, shared = [real(self.top / name) for name in CLAUDE_FILES], self._shared
        if any(path.exists() and self.state_of(path) != "private" for path in claude_files):
            return False
        is_lost = _has_handwritten_text(shared) and shared not in checkout.loaded_by("claude")
        makes_one = any(step.path in claude_files and not step.is_private for step in steps)
        return makes_one and (is_lost or self.has_nested)

    def _is_last_resort(self, step: Placement) -> bool:
        """Whether it makes an unusual file, or has one hand-written file import another."""
        if not step.path.exists():
            return step.path in (self.top / name for name in _UNUSUAL)
        return bool(
            step.imports
            and _has_handwritten_text(step.path)
            and _has_handwritten_text(step.imports)
        )

    def _choices(self) -> dict[Placement, int]:
        """The possible placements, with their costs. A new file costs more than an existing one."""
        costs: dict[Path, int] = {}
        for rank, path in self._block_paths():
            costs.setdefault(path, rank + (2 if path.exists() else 6))
        choices = {
            Placement(path, is_private=self.state_of(path) == "private"): cost
            for path, cost in costs.items()
            if path not in self.outputs and self.state_of(path) != "taken"
        }
        gemini = Checkout(self.top).gemini_names()[:1] if "gemini" in self.agents else []
        names, shared = ["CLAUDE.md", ".claude/CLAUDE.md", *gemini], self._shared
        for path in (real(self.top / name) for name in names):
            if path.name != shared.name and self.state_of(path) == "clean":
                # An import adds no second block, so a rule from before it still reverts whole.
                cost = (not path.exists()) + (0 if shared in self.outputs else 12)
                if shared.exists() or shared in {*costs, *self.outputs}:
                    choices[Placement(path, shared)] = cost
        return choices

    def _block_paths(self) -> Iterator[tuple[int, Path]]:
        checkout = Checkout(self.top)
        for agent in self.agents:
            names = _PREFERRED_FILES.get(agent, ("AGENTS.md",))
            if agent == "gemini":
                names = tuple(checkout.gemini_names())
            if agent in ("claude", "gemini") and self._shared in checkout.loaded_by(agent):
                # A block anywhere else would be a second copy, once a teammate needs one there.
                names = ("AGENTS.md", *names)
            for rank, name in enumerate(names):
                yield rank, real(where_read(self.top / name))


def _has_handwritten_text(path: Path) -> bool:
    return bool(by_hand(text_of(path)).strip())
