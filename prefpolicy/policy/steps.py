"""The part of a rule that can be checked against what a coding agent runs and edits.

The hook before a tool call loads these types, so they are plain tuples.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeGuard

from prefpolicy.text.safe import code_span, shorten

#: As `before`: the end of the agent's turn.
STOP = "stop"
#: How all that our hook says to an agent opens, so that it is never read as a person's words.
REMINDER_OPENING = "[prefpolicy]"
_NOUNS = {
    "git commit": ("commit", "commits"),
    "git push": ("push", "pushes"),
}


class StepPattern(NamedTuple):
    """Fits a step that any one of its patterns fits."""

    #: Simple commands, in which `*` is any text.
    run: tuple[str, ...] = ()
    #: Globs from the top of the worktree.
    edit: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.run or self.edit)

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "StepPattern":
        return cls(tuple(given.get("run", ())), tuple(given.get("edit", ())))

    def as_dict(self) -> dict[str, list[str]]:
        return {name: list(patterns) for name, patterns in self._asdict().items() if patterns}

    def in_words(self, run: str = "run", edit: str = "edit") -> str:
        verbs = ((run, self.run), (edit, self.edit))
        return ", or ".join(
            f"{verb} {' or '.join(map(code_span, patterns))}"
            for verb, patterns in verbs
            if patterns
        )


class Steps(NamedTuple):
    """A rule file's `steps`: after one step, the agent must take another before a third."""

    after: StepPattern
    must: StepPattern
    #: Empty for `STOP`.
    before: StepPattern

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "Steps":
        parts = (given.get(name, {}) for name in cls._fields)
        return cls(*(StepPattern.from_dict({} if each == STOP else each) for each in parts))

    def as_dict(self) -> dict[str, Any]:
        after = {"after": self.after.as_dict()} if self.after else {}
        return after | {"must": self.must.as_dict(), "before": self.before.as_dict() or STOP}

    @property
    def patterns(self) -> list[tuple[str, str]]:
        """Each pattern, after `run` or `edit`."""
        kinds = (kind for part in self for kind in part.as_dict().items())
        return [(kind, pattern) for kind, patterns in kinds for pattern in patterns]

    @property
    def noun(self) -> tuple[str, str]:
        """What one occasion is called, and several. A command is in backticks."""
        return _noun_for(self.before.run) if self.before else ("turn", "turns")

    def in_words(self) -> str:
        after = f"after {self.after.in_words('running', 'editing')}, " if self.after else ""
        before = self.before.in_words("running") or "ending the turn"
        return f"{after}{self.must.in_words()} before {before}"


class Ban(NamedTuple):
    """The `match` of a rule that rejects commands or edits. `ban_of` makes one."""

    #: `run` or `edit`.
    kind: str
    #: As in a `StepPattern`.
    subject: str
    branch: str = ""
    unless: tuple["Ban", ...] = ()

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "Ban":
        return cls(**{**given, "unless": tuple(map(cls.from_dict, given["unless"]))})

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"unless": [each.as_dict() for each in self.unless]}

    @property
    def noun(self) -> tuple[str, str]:
        if self.kind == "edit":
            return "edit", "edits"
        return _noun_for((self.subject,)) if self.branch else ("command", "commands")

    def in_words(self) -> str:
        return f"do not {self.kind} {self._covered()}"

    def _covered(self) -> str:
        branch = f" on the branch {code_span(self.branch)}" if self.branch else ""
        exceptions = "".join(f", except {each._covered()}" for each in self.unless)
        return f"{code_span(self.subject)}{branch}{exceptions}"


def counts_every_step(check: Steps | Ban) -> TypeGuard[Ban]:
    """Whether every command, or every edit, is an occasion. So it is for a ban with no branch."""
    return isinstance(check, Ban) and not check.branch


def _noun_for(patterns: tuple[str, ...]) -> tuple[str, str]:
    commands = dict.fromkeys(each.replace("`", "").rstrip(" *") for each in patterns)
    named = " or ".join(f"`{shorten(each, 40) or '*'}`" for each in commands)
    return _NOUNS.get(" ".join(commands), (f"run of {named}", f"runs of {named}"))
