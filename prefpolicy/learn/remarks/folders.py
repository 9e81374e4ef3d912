"""Whether corrections are about one folder of a repository, and not about all of it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from prefpolicy.store.item import Item, count_units

#: A folder is named if corrections that fell anywhere would share it less often than this.
CHANCE = 0.01


class Folders:
    """The files that the evidence is about, by project."""

    def __init__(self, everything: Sequence[Item]) -> None:
        self._by_project: dict[str, list[Item]] = defaultdict(list)
        for item in everything:
            if item.path:
                self._by_project[item.project].append(item)

    def paths_for(self, support: Sequence[Item], against: Sequence[Item]) -> tuple[str, ...]:
        """The widest folder that holds all of `support`, if the correction is only about it.

        That is so if the opposite was asked for only elsewhere, or if so much of the other evidence
        is from elsewhere that a general correction would have come up there too.
        """
        projects = {item.project for item in support}
        if len(projects) > 1 or not all(item.path for item in support):
            return ()
        shared = posixpath.commonpath([posixpath.dirname(i.path).lstrip("/") for i in support])
        ids = {item.id for item in support}
        others = [item for item in self._by_project[projects.pop()] if item.id not in ids]
        folder = ""
        for name in shared.split("/"):
            if not re.fullmatch(r"[^`*?\[\]{}]+", name) or name == "..":
                break
            folder += f"{name}/"
            if against:
                is_apart = all(item.path and not item.path.startswith(folder) for item in against)
            else:
                inside = count_units(item for item in others if item.path.startswith(folder))
                share = (inside + 1) / (count_units(others) + 2)
                # One correction is always in some folder, so only the others count as evidence.
                is_apart = share ** (count_units(support) - 1) < CHANCE
            if is_apart:
                return (f"{folder}**",)
        return ()
