"""A path-scoped file: one rule, under front matter that tells an agent when to load it."""

import hashlib
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from prefpolicy.outputs.formats.bullets import BEGIN, END
from prefpolicy.policy.reach import expand_braces
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.rulefile import padding

#: By the value of `path_rules` in the config: how the names of those files begin and end.
NAMES = {
    "claude": (".claude/rules/prefpolicy-", ".md"),
    "cursor": (".cursor/rules/prefpolicy-", ".mdc"),
    "copilot": (".github/instructions/prefpolicy-", ".instructions.md"),
}
#: Names the rule file, and has the checksum of the line as it was written.
MARKER = re.compile(rf"^{BEGIN} (?P<checksum>\w+) from (?P<source>.+) -->\s*$", re.MULTILINE)

#: Cursor's front matter has no quoting, so only these characters are safe in all three.
_PLAIN = re.compile(r"[\w.*?][\w./*?-]*")
_MOST_GLOBS = 50


class PathRule(NamedTuple):
    """The content of one path-scoped file."""

    agent: str
    rule: Rule
    #: The path of the rule file.
    source: str
    words: str

    @property
    def front_matter(self) -> str:
        globs = globs_for(self.rule.paths)
        fields = {
            "claude": "paths:" + "".join(f'\n  - "{glob}"' for glob in globs),
            "cursor": f"globs: {','.join(globs)}\nalwaysApply: false",
            "copilot": f'applyTo: "{",".join(globs)}"',
        }
        return f"---\n{fields[self.agent]}\n---\n"

    @property
    def block(self) -> str:
        tag = checksum(self.rule.id)
        top = f"{BEGIN} {checksum(self.words)} from {self.source} -->\n"
        top += f"<!-- {tag}: after editing either, run `prefpolicy sync --commit`. -->\n"
        top += f"<!-- markdownlint-disable-file -->\n<!-- prettier-ignore -->\n- {self.words}\n\n"
        end = f"{END} {tag} -->\n"
        filler = f"<!-- {tag} keeps git from taking this for a rename. -->\n"
        return top + filler * padding(f"{self.front_matter}\n{top}{end}", [tag], filler) + end


def checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def name_for(agent: str, rule: Rule) -> str | None:
    """None if the rule has no paths, or if they or its id cannot be written there safely."""
    start, end = NAMES[agent]
    return start + rule.id + end if globs_for(rule.paths) and _is_name(rule.id) else None


def _is_name(rule_id: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]{1,200}", rule_id, re.ASCII))


def globs_for(paths: Sequence[str]) -> list[str]:
    """`paths` as the agents must be given them. Empty if one of them cannot be."""
    # Two of the agents split their list at every comma, also between braces.
    expanded = islice((each for path in paths for each in expand_braces(path)), _MOST_GLOBS + 1)
    globs = []
    for glob in (each.removeprefix("./").strip("/") for each in expanded):
        if not _PLAIN.fullmatch(glob):
            return []
        if re.search(r"\*\.\w[^/]*$", glob):  # To the agents, `*.py` is the top folder's only.
            globs.append(glob if "/" in glob else f"**/{glob}")
        else:  # It may name a folder.
            globs += [glob] if glob.endswith("**") else [glob, f"{glob}/**"]
    return list(dict.fromkeys(globs)) if len(globs) <= _MOST_GLOBS else []
