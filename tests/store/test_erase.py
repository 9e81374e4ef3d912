from datetime import date

import pytest

from tests.support.feed import row, without

ANN = {"sender": "Ann Private <ann@example.com>", "subject": "Diagnosis"}
ROWS = [
    row(1, **ANN),
    row(2, "completed", **ANN),
    row(3, "correction", text="Be brief", **ANN),
    row(9),
]


def test_erasing_a_sender_leaves_no_trace_even_after_a_rerun(repo, feed, no_models):
    export, store = feed.write(ROWS), repo.path / ".git/prefpolicy/evidence.sqlite3"
    repo.run("propose", export)
    assert (
        repo.run("erase", "--sender", "ANN@example.com", "--dry-run").stdout
        == "Would erase 3 items.\n"
    )
    assert b"Diagnosis" in store.read_bytes()
    assert repo.json("erase", "--sender", "Ann <ann@example.com>")["erased"] == 3
    for _ in range(2):
        assert not any(
            word in store.read_bytes() for word in (b"ann@", b"Private", b"Diagnosis", b"brief")
        )
        assert [each["count"] for each in repo.json("propose", export)["candidates"]] == [1]


def test_erased_evidence_withdraws_its_proposal(repo, feed):
    repo.run("propose", feed.write([row(1), row(2), row(3)]))
    assert repo.json("erase", "--before", "2026-08-14")["erased"] == 1
    repo.run("propose")
    assert not repo.proposals()


def test_an_item_goes_whole_by_its_last_act(feed):
    feed([row(1), row(2, "created"), row(3), row(8, "restored", item_id="o3"), row(9)])
    gone = feed.corrected[0].id
    assert feed.store.erase(before=date(2026, 8, 18)) == 2
    assert feed.outcomes == ["ignore", "restored"]
    assert feed.store.was_erased([gone])
    assert not feed.store.was_erased([feed.corrected[0].id])
    assert min(feed.store.evidence().activity) > "2026-08-18"


def test_undated_rows_are_as_old_as_their_storing(feed):
    feed(without([row(1), row(2, "created")], "ts"))
    assert feed.store.erase(before=date(2020, 1, 1)) == 0
    assert feed.store.erase(before=date(2999, 1, 1)) == 2


def test_age_and_sender_must_both_hold_and_later_mail_is_new(feed):
    feed([row(1, **ANN), row(8, **ANN), row(2)])
    assert feed.store.erase(before=date(2026, 8, 18), sender="ann private") == 1
    assert feed([row(1, **ANN), row(9, **ANN)]).new == 1


@pytest.mark.parametrize(
    "flags", [(), ("--sender", " "), ("--before", "2026-01-01", "--older-than", 3)]
)
def test_it_must_be_told_what_to_erase(repo, flags):
    assert "--before" in repo.run("erase", *flags, code=2).stderr
