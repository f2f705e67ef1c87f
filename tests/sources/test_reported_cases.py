"""Every row of the reported files' cases.tsv gives its right result."""

import csv
import re
import shutil
from io import StringIO

import pandas as pd
import pytest

import volmon
from tests.support.prices import SHARED, shared_path

FOLDER = "price-files/reported"
EXTENT = re.compile(r"(\S{10}), (\S{10}), (\d+) bars, last close ([\d.]+\d)")

# What a refusal must say. Where the row gives an extent too, the options that then read the file.
REFUSALS = {
    "yield_near_zero": ("--kind rate", "--kind rate"),
    "adjusted_by_subtraction": ("subtraction", None),
    "level_as_tail_probability": (r"0\.95", "--level 0.95"),
    "nikkei_shift_jis": ("--encoding", "--encoding cp932"),
    "netease_gbk": ("--encoding", "--encoding gbk"),
    "akshare_gbk": ("--encoding", "--encoding gbk"),
    "finam_yymmdd": ("--date-format", "--date-format %y%m%d"),
    "taiwan_era_dates": (r"113/0\d/\d\d", None),
    "many_conflicting_duplicates": ("12 dates from 2024-01-29 to 2024-02-13", None),
    "pegged_rate": ("the close never changes in 40 rows", None),
}


def cases():
    if not (path := SHARED / FOLDER / "cases.tsv").exists():
        return {"absent": None}
    with path.open(encoding="utf-8") as file:
        return {row["file"][:-4]: row for row in csv.DictReader(file, delimiter="\t")}


def watch(desk, *steps):
    """The alerts after a run on each (file, day)."""
    desk.configure([{"symbol": "MINE", "file": "watched.csv"}])
    for name, day in steps:
        shutil.copy(shared_path(f"{FOLDER}/{name}.csv"), desk.folder / "watched.csv")
        desk.run(day)
    return desk.alerts()


def is_no_shock(table, day, note):
    return pd.isna(table.loc[day, "shock"]) and re.search(note, str(table.loc[day, "data_note"]))


def check_meaning(name, desk, table, summary):
    """What the row asks for beyond its dates, count and last close."""
    match name:
        case "coin_midnight_snapshots":
            assert str(table["log_return"].idxmin().date()) == "2024-03-11"
        case "yield_near_zero":
            assert " bp" in summary
        case "gap_up_lowers_volatility":
            assert table["annualized_volatility"].iloc[-1] > table["annualized_volatility"].iloc[-2]
        case "tight_band_rate":
            assert re.search(r"0\.(1|09)\d*% a year", summary)
        case "split_two_for_one":
            assert is_no_shock(table, "2024-03-13", "2-for-1 split")
            assert (
                table["annualized_volatility"].iloc[-1]
                < 1.5 * table.loc["2024-03-12", "annualized_volatility"]
            )
            alerts = watch(desk, (name, "2024-03-12"), (name, "2024-03-13"))
            assert [alert.kind for alert in alerts] == ["data"]
        case "bonus_issue_with_previous_close":
            assert is_no_shock(table, "2024-03-14", r"\+0\.75%")
        case "split_lost_day2":
            (alert,) = watch(desk, ("split_lost_day1", "2024-03-14"), (name, "2024-03-15"))
            assert alert.kind == "data"
            assert re.search("restated.*factor of 4", " ".join([alert.headline, *alert.details]))
        case "closure_as_empty_rows":
            assert is_no_shock(table, "2024-03-14", "spans the 18 empty rows")
        case "one_day_spike_undone":
            alerts = watch(desk, (name, "2024-03-14"), (name, "2024-03-15"))
            shocks = [(str(a.day), a.phase) for a in alerts if a.kind == "shock"]
            assert shocks[0] == ("2024-03-14", "new")
            assert all(day == "2024-03-14" for day, _ in shocks)
            assert "false" in " ".join(
                word for a in alerts[1:] for word in (a.headline, *a.details)
            )
        case "futures_roll":
            desk.configure([{"symbol": "NG=F", "file": "prices.csv"}])
            desk.run("2024-03-15")
            assert "roll" in " ".join(desk.alerts("shock")[0].details)
        case "camel_case_headings":
            assert volmon.read_prices("prices.csv").notna().all(axis=None)


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(("name", "case"), cases().items(), ids=list(cases()))
def test_a_reported_file_gives_its_right_result(desk, name, case):
    shutil.copy(shared_path(f"{FOLDER}/{name}.csv"), desk.folder / "prices.csv")
    options = case["options"] if case["options"].startswith("--") else ""

    def analyze(*more):
        return desk.volmon("analyze", "prices.csv", "--quick", *options.split(), *more)

    if name in REFUSALS:
        words, options_that_help = REFUSALS[name]
        refused = analyze()
        assert refused.status == 2
        assert re.search(words, refused.err)
        if (options := options_that_help) is None:
            return
    printed = StringIO(analyze("--format", "csv").out)
    table = pd.read_csv(printed, index_col=0, parse_dates=True)

    first, last, bars, close = EXTENT.search(case["right_result"]).groups()
    assert [f"{day:%Y-%m-%d}" for day in table.index[[0, -1]]] == [first, last]
    assert len(table) == int(bars)
    assert table["close"].iloc[-1] == pytest.approx(float(close), rel=1e-6)
    check_meaning(name, desk, table, analyze().out)
