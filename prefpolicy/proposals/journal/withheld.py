"""The words that the journal names only by a hash or a token. They stay in this clone."""

import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from prefpolicy.outputs.files import write_atomically
from prefpolicy.policy import yamlio
from prefpolicy.policy.dismissal import PRIVATE, dump_dismissal, is_hashed, parse_dismissal
from prefpolicy.proposals.journal.run_log import LogLine
from prefpolicy.proposals.plan.outgoing import hashed_dismissal

#: Ends a line of the journal's log, in place of its private part.
TOKEN = re.compile(rf"\b{PRIVATE}[0-9a-f]{{12}}$", re.MULTILINE)


class Withheld(NamedTuple):
    """One file for each token, and for each of the journal's files that is named by a hash."""

    folder: Path

    def read(self, name: str) -> str | None:
        path = self.folder / name
        return yamlio.decode(path.read_bytes()) if path.is_file() else None

    def write(self, name: str, text: str) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self.folder / name, text.encode(errors="replace"))

    def remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)

    def hide(self, line: LogLine) -> str:
        """The line as the journal may have it."""
        if not line.private:
            return line.shared
        token = PRIVATE + secrets.token_hex(6)
        self.write(token, line.private)
        return f"{line.shared} {token}"

    def reveal(self, log: str) -> str:
        return TOKEN.sub(lambda token: self.read(token[0]) or "(private)", log)

    def hide_record(self, folder: str, rule_id: str, text: str) -> dict[str, str]:
        """The path and the text that the journal may have for a dismissed or dropped rule."""
        if is_hashed(rule_id):
            return {f"{folder}{rule_id}.yaml": text}
        hashed = hashed_dismissal(parse_dismissal(rule_id, text))
        self.write(folder + hashed.id, f"{rule_id}\n{text}")
        return {f"{folder}{hashed.id}.yaml": dump_dismissal(hashed)}

    def reveal_record(self, folder: str, name: str, text: str) -> tuple[str, str]:
        """Its id and its whole text, if this clone wrote it."""
        whole = self.read(folder + name) if is_hashed(name) else None
        rule_id, _, source = (whole or "").partition("\n")
        return (rule_id, source) if whole else (name, text)

    def remove_lines(self, is_wanted: Callable[[str], bool]) -> int:
        """Remove the log lines that `is_wanted` picks, and return how many."""
        tokens = [each.name for each in self.folder.glob(f"{PRIVATE}*")]
        found = [each for each in tokens if is_wanted(self.read(each) or "")]
        for token in found:
            self.remove(token)
        return len(found)
