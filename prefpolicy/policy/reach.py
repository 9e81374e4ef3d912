"""Which files a rule's `paths` cover. A rule without any covers every file."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

_WILD = re.compile(r"\{.*\}|\[.*\]|\*\*/|[*?]")
_CHOICE = re.compile(r"\{([^{}]*)\}")


def reaches(globs: Sequence[str], path: str) -> bool:
    """Whether one of the globs matches the file, or a folder that holds it."""
    return not globs or any(_matches(glob, path) for glob in globs)


def is_in(path: str, glob: str) -> bool:
    """For an edited file. Brackets stand for themselves, as in `app/[id]/page.tsx`."""
    return bool(path) and _matches(glob.replace("[", "[[]"), path)


def expand_braces(glob: str) -> Iterator[str]:
    """The globs that `*.{ts,tsx}` stands for."""
    if choice := _CHOICE.search(glob):
        for option in choice[1].split(","):
            yield from expand_braces(glob.replace(choice[0], option, 1))
    else:
        yield glob


def _matches(glob: str, path: str) -> bool:
    globs = (each.strip("/") for each in expand_braces(glob))
    forms = (form for each in globs for form in (each, each.replace("**/", ""), f"{each}/*"))
    return any(fnmatchcase(path, form) for form in forms)


def within(globs: Sequence[str], others: Sequence[str]) -> bool:
    """Whether `others` reach all that `globs` do, as `docs/**` does for `docs/api/*.md`."""
    return all(glob in others or reaches(others, glob) for glob in globs or ["**"])


def overlap(globs: Sequence[str], others: Sequence[str]) -> bool:
    """Whether some file could be in both, judging by how the globs begin and end."""
    return not (globs and others) or any(_may_meet(a, b) for a in globs for b in others)


def _may_meet(glob: str, other: str) -> bool:
    ours, theirs = _WILD.split(glob), _WILD.split(other)
    if len(ours) == 1 or len(theirs) == 1:
        plain, wild = (glob, other) if len(ours) == 1 else (other, glob)
        return _matches(wild, plain) or wild.startswith(f"{plain.rstrip('/')}/")
    starts = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))
