from datetime import date, datetime, time

import pandas as pd
import pytest

from tests.support.prices import shared_path
from volmon.errors import InputError
from volmon.market.announcements import NEW_YORK, Announcement
from volmon.sources.announcements import read_announcements
from volmon.sources.web import Web

DAY = date(2027, 1, 28)


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "dates.csv"
    path.write_text(text, encoding)
    return read_announcements(path, Web())


@pytest.mark.parametrize(
    ("text", "at", "zone"),
    [
        ("date\n2027-01-28\n", None, None),
        ("2027-01-28\n", None, None),
        ("\ufeffResults of ACME\n\nEarnings Date\r\n1/28/27\r\n\r\n# a note\n", None, None),
        ('date\n"January 28, 2027"\n', None, None),
        ("date\nJanuary 28, 2027\n", None, None),
        ("date,time\n2027-01-28 00:00:00,TBA\n", None, None),
        ("Datum;Uhrzeit\n28.01.2027;14.15\n", time(14, 15), None),
        ("date\ttime\n20270128\t4:30 PM ET\n", time(16, 30), NEW_YORK),
        ("date,new_york_time\n2027-01-28,08:30\n", time(8, 30), NEW_YORK),
        ("date,Time (CET)\n2027-01-28,14:15\n", time(14, 15), "Europe/Berlin"),
        ("date,time,time zone\n2027-01-28,14:15,Asia/Tokyo\n", time(14, 15), "Asia/Tokyo"),
        ("date\n2027-01-28T16:00:00-05:00\n", time(21), "UTC"),
        ('date\n"January 28, 2027 at 4 PM EST"\n', time(16), NEW_YORK),
        ("date,time\n2027-01-28,After market close\n", time(23, 59), None),
        ("date,when\n2027-01-28,BMO\n", time(0, 1), None),
    ],
)
def test_a_date_is_read_as_people_write_it(tmp_path, text, at, zone):
    assert read(tmp_path, text) == (Announcement("", DAY, at, zone),)


def test_a_workbook_and_utf_16_give_the_same(tmp_path):
    rows = {"Ticker": ["ACME"], "Date": [datetime(2027, 1, 28)], "Time": [time(17)]}  # noqa: DTZ001
    table = pd.DataFrame(rows | {"Event": ["Investor day"]})
    table.to_excel(tmp_path / "dates.xlsx", index=False)

    expected = (Announcement("Investor day", DAY, time(17), symbol="ACME"),)
    assert read_announcements(tmp_path / "dates.xlsx", Web()) == expected
    assert read(tmp_path, table.to_csv(index=False), "utf-16") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date\n2027-01-28\n2027-02-30\n", 'line 3 has "2027-02-30" for a date'),
        ("date,name\n,ECB\n", 'line 2 has "" for a date'),
        ("date,time\n2027-01-28,teatime\n", 'line 2 has "teatime" for a time'),
        ("date,time\n2027-01-28,25:00\n", "for a time"),
        ("date,time\n2027-01-28,14:00 Mars\n", "unknown time zone"),
        ("date\n01/02/2027\n03/04/2027\n", "order of day and month"),
        ("report date,period end date\n2027-01-28,2026-12-31\n", "two columns of dates"),
        ("symbol,value\nSPY,5\n", "no line has the heading date"),
        ("date,time\n", "it has no dates"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"dates.csv: .*{cause}"):
        read(tmp_path, text)


def test_the_reference_lists_are_read_whole():
    for name in ("us", "earnings"):
        path = shared_path(f"announcements/{name}.csv")

        days = [str(each.day) for each in read_announcements(path, Web())]

        assert days == list(pd.read_csv(path)["date"])
