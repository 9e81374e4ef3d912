"""A store that format 1 wrote, with its exports. Every later release must open it as it is."""

import shutil
from pathlib import Path

from prefpolicy.evidence.store import Store

FROZEN = Path(__file__).with_name("format-1") / "store"
#: Rules cite these ids, so they must not change either.
ITEMS = [
    ("762c40fa3e", "kept", "Build 9 passed"),
    ("762c40fa3f", "kept", "Build 9 passed"),
    ("a5b667eba0", "ignore", "Build 8 passed"),
    ("b401ca327f", "ignore", "Build 8 passed"),
    ("6b424b378e", "ignore", "Build 1 passed"),
    ("88f03526cf", "ignore", "Build 2 passed"),
    ("75e3ed6871", "priority:low", "Build 3 passed"),
    ("6d724caf8a", "kept", "Build 4 passed"),
    ("58444e7fb4", "seen", "Café"),
    ("ecdfc8c127", "edit", "Build 7 passed"),
    ("3e64a3bbcd", "reject", "ls"),
]


def test_it_opens_and_knows_its_own_rows_again(feed):
    with Store.open(shutil.copy(FROZEN / "evidence.sqlite3", feed.folder)) as feed.store:
        exports = (FROZEN / name for name in ("audit.csv", "nameless.csv", "chat.jsonl"))
        assert feed.paths(*exports).new == 0
        assert [(item.id, item.outcome, item.subject) for item in feed.store.timeline()] == ITEMS
