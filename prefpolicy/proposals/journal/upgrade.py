"""Releases 0.1 and 0.2 wrote private words on the journal branch. Withhold the unpushed ones."""

from prefpolicy.proposals.journal.files import DISMISSED, DROPPED, LOG, Files, log_of, texts_in
from prefpolicy.proposals.journal.run_log import LogLine, join_entries, split_entries
from prefpolicy.proposals.journal.withheld import TOKEN, Withheld


def screened(files: Files, pushed: Files, withheld: Withheld) -> dict[str, bytes]:
    """`files`, with the words of everything that is not in `pushed` withheld."""
    new = {path: each for path, each in files.items() if each != pushed.get(path)}
    kept, texts = dict(files), dict[str, str]()
    for folder in (DISMISSED, DROPPED):
        for name, text in texts_in(new, folder).items():
            del kept[f"{folder}{name}.yaml"]
            texts |= withheld.hide_record(folder, name, text)
    if LOG in new:
        shared = set(split_entries(log_of(pushed)))
        texts[LOG] = join_entries(
            entry if entry in shared else _screened_entry(entry, withheld)
            for entry in split_entries(log_of(files))
        )
    return kept | {path: text.encode() for path, text in texts.items()}


def _screened_entry(entry: str, withheld: Withheld) -> str:
    """Withhold all but each line's verb. The heading and the line of counts stay whole."""
    lines = entry.splitlines()
    for at, line in enumerate(lines):
        verb, colon, rest = line.partition(": ")
        if colon and not TOKEN.search(line):
            lines[at] = withheld.hide(LogLine(f"{verb}:", rest))
    return "\n".join(lines) + "\n"
