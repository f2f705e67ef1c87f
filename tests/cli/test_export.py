import csv
import math
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from tests.support.desk import sp500
from tests.support.prices import random_bars
from volmon.report.export.columns import COLUMNS

FORMULA = '=HYPERLINK("x")'
DAY = "2008-09-15"


@pytest.fixture
def watched(desk, undrawn):
    """A long, a short with an awkward name, a rate, a missing file and a portfolio."""
    desk.save(sp500()["2007":])
    desk.save(random_bars(445, start="2007-01-01"), "other.csv")
    desk.save(random_bars(445, seed=3, start="2007-01-01") / 25, "yield.csv")
    markets = [
        {"symbol": "^GSPC", "file": "prices.csv", "exposure": 1_000_000},
        {"symbol": FORMULA, "name": "<r><t>Mine</t></r>", "file": "other.csv", "exposure": -5000},
        {"symbol": "BUND", "name": "+1", "file": "yield.csv", "kind": "rate", "dv01": 100},
        {"symbol": "GONE", "file": "gone.csv"},
    ]
    fund = {"name": "@Fund", "currency": "USD", "positions": {"^GSPC": 3_000_000, "BUND": 900}}
    desk.configure(markets, portfolios=[fund])
    desk.run(DAY)
    return desk


def export(desk, name, *options):
    result = desk.volmon("export", "--out", name, "--as-of", DAY, *options)
    assert (result.status, result.err) == (0, "")
    return desk.folder / name


def test_the_workbook_holds_the_monitors_figures_with_their_units(watched):
    path = export(watched, "risk.xlsx")

    sheets = pd.read_excel(path, sheet_name=None, engine="openpyxl")
    days = sheets["days"].set_index(["symbol", "date"])
    closes = sp500()["close"]
    assert days.loc[("^GSPC", DAY), "pnl"] == pytest.approx(1e6 * closes.pct_change()[DAY])
    assert days.loc[("^GSPC", DAY), "log_return"] == pytest.approx(np.log(closes).diff()[DAY])
    assert days.groupby("symbol")["unit"].first().to_dict() == {
        "^GSPC": "log return, as a fraction",
        FORMULA: "log return, as a fraction",
        "BUND": "percentage points",
        "@Fund": "USD",
    }
    status = watched.volmon("status", "--json", "--as-of", DAY).json["markets"]
    next_day = sheets["next_day"].set_index("symbol")
    for market in status[:3]:
        for name in ("value_at_risk_99_money", "expected_shortfall_975_money"):
            assert next_day.loc[market["symbol"], name] == pytest.approx(market["next_day"][name])
    assert next_day.loc["GONE", "state"] == "failing"
    total = next_day.loc["@Fund", "value_at_risk_99"]
    assert sheets["contributions"]["contribution"].sum() == pytest.approx(total)
    exceptions = sheets["exceptions"].set_index(["symbol", "date"])
    # The portfolio has been watched for one day only.
    breaches = [key for key in days.index[days["breach"] == 1] if key[0] != "@Fund"]
    assert list(exceptions.index) == [("@Fund", pd.Timestamp(DAY)), *breaches]
    assert (exceptions["loss_money"] > exceptions["value_at_risk_99_money"]).all()
    assert list(sheets["alerts"]["headline"]) == [alert.headline for alert in watched.alerts()]
    figures = {
        name
        for sheet in sheets.values()
        for name in sheet.dropna(how="all", axis=1).select_dtypes("number")
    }
    assert figures - {"number"} <= set(sheets["units"]["column"]) == set(COLUMNS)

    cells = [cell for sheet in load_workbook(path) for row in sheet.rows for cell in row]
    assert not [cell.value for cell in cells if cell.data_type in "fe"]
    assert {FORMULA, "+1", "<r><t>Mine</t></r> "} <= {cell.value for cell in cells}
    dated = [c for c in cells if c.column == 2 and c.row > 1 and c.parent.title != "units"]
    assert {type(cell.value) for cell in dated} == {datetime, type(None)}


def test_the_long_csv_has_the_same_figures_and_days_go_on_in_further_sheets(watched, monkeypatch):
    monkeypatch.setattr("volmon.report.export.workbook.MOST_ROWS", 40)

    sheets = pd.read_excel(
        export(watched, "a.xlsx", "--from", "2008-08-01"), sheet_name=None, engine="openpyxl"
    )
    path = export(watched, "a.CSV", "--from", "2008-08-01")

    parts = [sheet for name, sheet in sheets.items() if name.startswith("days")]
    assert [len(part) for part in parts] == [40, 40, 40, 5]  # 31 days of each market, and 32
    days = pd.concat(parts).set_index(["symbol", "date"]).sort_index()
    lines = pd.read_csv(path, parse_dates=["date"]).query("table == 'days' and value.notna()")
    assert lines["unit"].notna().all()
    lines["symbol"] = lines["symbol"].str.removeprefix("'")
    wide = lines.pivot(index=["symbol", "date"], columns="field", values="value")
    assert wide.to_numpy() == pytest.approx(days[wide.columns].to_numpy(float), nan_ok=True)
    assert wide.index.get_level_values("date").min() == pd.Timestamp("2008-08-01")
    with path.open(encoding="utf-8-sig", newline="") as file:
        for line in csv.DictReader(file):
            assert math.isfinite(float(line.pop("value") or 0))
            assert not any(cell.startswith(("=", "+", "-", "@")) for cell in line.values())


@pytest.mark.parametrize(
    ("name", "cause"),
    [("risk.pdf", ".xlsx or .csv"), ("prices.csv", "the config reads"), ("a.csv", "volmon run")],
)
def test_a_refused_export_writes_nothing(desk, name, cause):
    desk.configure()
    desk.save(sp500())
    before = {path: path.read_bytes() for path in desk.folder.iterdir()}

    result = desk.volmon("export", "--out", name)

    assert result.status == 2
    assert cause in result.err
    assert {path: path.read_bytes() for path in desk.folder.iterdir()} == before
