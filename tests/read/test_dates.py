import pytest

from prefpolicy.errors import InputError
from tests.support.feed import row

MOMENT = "2026-08-17T14:05:00Z"


def times(feed, *values, **options):
    items = feed.alone([row(n, ts=value) for n, value in enumerate(values, 1)], **options)
    return [item.ts for item in sorted(items, key=lambda item: int(item.row))]


@pytest.mark.parametrize(
    "value",
    [
        *("2026-08-17 14:05", "2026-08-17T16:05:00+02:00", "2026-08-17 09:05:00-05"),
        *("2026-08-17 14:05:00.000 UTC", "2026/8/17 14:05", "20260817140500", "20260817T140500Z"),
        *("1786975500", "1786975500.0", "1786975500000", "1786975500000000000"),
        *("17/08/2026 14:05", "8/17/26 2:05 PM", "17.08.2026, 14:05:00", "46251.58680555556"),
        *("Mon, 17 Aug 2026 16:05:00 +0200", "August 17, 2026 at 2:05pm", "17-Aug-26 14:05"),
        *("Mon Aug 17 14:05:00 2026", "2026-08-17 16:05 GMT +2", "2026-08-17 9:05 AM EST-0500"),
        *("2026-08-17 16:05:00 +0200 CEST", "2026-08-17T16:05:00+02:00[Europe/Paris]"),
        "Mon Aug 17 2026 16:05:00 GMT+0200 (Central European Summer Time)",
    ],
)
def test_spellings_of_one_moment(feed, value):
    assert times(feed, value) == [MOMENT]
    assert times(feed, MOMENT, value, "NULL") == [MOMENT, MOMENT, ""]


def test_one_late_row_settles_the_whole_column(feed):
    early = ["01/02/2026"] * 600
    assert set(times(feed, *early, "13/02/2026")[:-1]) == {"2026-02-01T00:00:00Z"}
    assert set(times(feed, *early, "02/13/2026")[:-1]) == {"2026-01-02T00:00:00Z"}


def test_an_unsettled_column_is_refused_with_the_flag(feed):
    with pytest.raises(InputError, match=r'export:3: the date "01/02/2026".*--date-order dmy'):
        times(feed, "01/01/2026", "01/02/2026")
    assert times(feed, "01/02/2026", date_order="mdy") == ["2026-01-02T00:00:00Z"]


def test_a_column_cannot_have_both_orders(feed):
    with pytest.raises(InputError, match=r"export:3: .*not a date in dmy order"):
        times(feed, "13/02/2026", "02/13/2026")


@pytest.mark.parametrize(
    "value", ["soon", "2026-02-30", "42", "17/08/2026 25:00", "9999-12-31", "1e99"]
)
def test_what_is_no_date_is_a_bad_row(feed, value):
    with pytest.raises(InputError, match="export:2: `ts` is"):
        times(feed, value)


def test_placeholders_mean_undated(feed):
    assert times(feed, "0", "0000-00-00 00:00:00", "0001-01-01T00:00:00Z") == ["", "", ""]


def test_zones_and_short_years_are_right_or_refused(feed):
    given = ("Aug 17, 2026 9:05 AM EST", "Aug 17 2026 16:05 GMT+2", "12/31/99")
    assert times(feed, *given) == [MOMENT, MOMENT, "1999-12-31T00:00:00Z"]
    assert times(feed, "12/31/70", "12/31/2070") == ["1970-12-31T00:00:00Z", "2070-12-31T00:00:00Z"]
    with pytest.raises(InputError, match="zone CEST is unknown or ambiguous"):
        times(feed, "Aug 17, 2026 9:05 PM CEST")
    for unknown in ("Aug 17, 2026 9:05 PM IST", "August 2026", "14:05"):
        with pytest.raises(InputError, match=f'`ts` is "{unknown}"'):
            times(feed, unknown)
