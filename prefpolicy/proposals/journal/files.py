"""The files on the journal branch, and how two versions of them merge."""

from collections.abc import Mapping

from prefpolicy.policy import yamlio
from prefpolicy.policy.dismissal import PRIVATE, PURGED, parse_dismissal, private_name, purged_name
from prefpolicy.proposals.journal.run_log import merge_logs

LOG = "log.md"
DISMISSED = "dismissed/"
#: The base's history tells what was dropped too, but a squash can erase it there.
DROPPED = "dropped/"
#: A file here names a closed pull request, by number or commit, that needs no further reading.
SETTLED = "settled/"

Files = Mapping[str, bytes]


def log_of(files: Files) -> str:
    return yamlio.decode(files.get(LOG, b""))


def removal(folder: str, rule_id: str) -> dict[str, str | None]:
    """Removes the record of this id, whether it is published or private."""
    return dict.fromkeys(f"{folder}{name}.yaml" for name in (rule_id, private_name(rule_id)))


def texts_in(files: Files, folder: str) -> dict[str, str]:
    return {
        path.removeprefix(folder).removesuffix(".yaml"): yamlio.decode(content)
        for path, content in files.items()
        if path.startswith(folder) and path.endswith(".yaml")
    }


def purges_in(files: Files) -> dict[str, bytes]:
    return {path: each for path, each in files.items() if path.startswith(DISMISSED + PURGED)}


def without_purged(files: Files) -> dict[str, bytes]:
    """`files` without the rules and log lines that a purge record lists by hash."""
    purges = texts_in(purges_in(files), DISMISSED)
    if not purges:
        return dict(files)
    gone = {*purges, *(h for n, text in purges.items() for h in parse_dismissal(n, text).lines)}
    hashed = {name.replace(PURGED, PRIVATE) for name in purges}

    def is_gone(line: str) -> bool:
        return line in hashed or any(purged_name(each) in gone for each in (line, *line.split()))

    kept = {}
    for path, content in files.items():
        if path == LOG or path.startswith(SETTLED):
            lines = yamlio.decode(content).split("\n")
            kept[path] = "\n".join(
                "- (purged)" if is_gone(each) else each for each in lines
            ).encode()
        elif not is_gone(path.rpartition("/")[2].removesuffix(".yaml")):
            kept[path] = content
    return kept


def merge(common: Files, ours: Files, theirs: Files) -> Files:
    """A three-way merge. Where both sides changed a file, a dismissal wins over its undoing."""
    merged = {}
    for path in {*ours, *theirs}:
        old, one, other = common.get(path), ours.get(path), theirs.get(path)
        if path == LOG:
            content: bytes | None = merge_logs(
                *(yamlio.decode(side or b"") for side in (old, one, other))
            ).encode()
        else:
            content = other if one == old else one if other == old else one or other
        if content is not None:
            merged[path] = content
    return merged
