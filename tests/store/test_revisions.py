"""Each kind of evidence has a revision, which changes with it and not with the others."""

from datetime import date

import pytest

from prefpolicy.store.item import EVIDENCE_KINDS
from prefpolicy.store.lessons import Quote
from prefpolicy.store.study_log import StudyLog
from tests.support.agents import prompt, session
from tests.support.feed import as_lines, row

SAID = {"sender": "", "text": "Never use npm here."}


def changed_by(store, act):
    """The kinds whose revision `act` changes. Those whose evidence it changes are among them."""
    before = {kind: (store.revision(kind), store.evidence([kind])) for kind in EVIDENCE_KINDS}
    act()
    changed = {kind for kind in before if store.revision(kind) != before[kind][0]}
    assert all(store.evidence([kind]) == before[kind][1] for kind in before.keys() - changed)
    return changed


@pytest.mark.parametrize(
    ("export", "kinds"),
    [
        ([row(2)], {"actions"}),
        ([row(2, "created")], {"actions"}),
        ([row(2, "correction", **SAID)], {"remarks"}),
        ([row(2, "rejected", tool="shell", **SAID)], {"actions", "remarks"}),
        ([row(2, "revision", before="Very good", after="Good")], {"revisions"}),
        (as_lines(session(1, prompt(SAID["text"]))), {"remarks"}),
    ],
)
def test_new_rows_change_only_their_own_kinds_and_only_once(feed, export, kinds):
    feed([row(1), row(3, "feedback", text="Too long")])
    assert changed_by(feed.store, lambda: feed(export)) == {*kinds, "activity"}
    assert changed_by(feed.store, lambda: feed(export)) == set()


def test_a_models_quotes_change_the_remarks(feed):
    feed([row(1, "correction", **SAID)])
    log = StudyLog(feed.store)
    quotes = [(item, [Quote("npm", "Use pnpm.", 0, 5)]) for item in log.unread()]
    assert changed_by(feed.store, lambda: log.add_quotes(quotes)) == {"remarks"}


def test_erasing_changes_them_and_clears_the_cache(feed):
    feed([row(1), row(2, "correction", **SAID)])
    feed.store.cache("mined", "key", "words")
    assert [feed.store.cached("mined", key) for key in ("key", "other")] == ["words", ""]
    assert changed_by(feed.store, lambda: feed.store.erase(before=date(2026, 9, 1)))
    assert not feed.store.cached("mined", "key")
