import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500
from tests.support.prices import shared_path

COLUMNS = [
    "date",
    "close",
    "log_return",
    "forecast_volatility",
    "value_at_risk_99",
    "expected_shortfall_975",
    "log_score",
    "pit",
    "annualized_volatility",
    "annualized_volatility_low",
    "annualized_volatility_high",
    "shock",
    "shock_rarity_days",
    "data_note",
    "regime",
    "breach",
    "value_at_risk_99_short",
    "announcement",
]


def test_help_imports_nothing_heavy():
    probe = "import sys, volmon.cli; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_analyze_imports_nothing_about_funds():
    probe = "import sys, volmon.report.summary, volmon.workflows.analyze; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", probe], text=True).split()

    assert not {"volmon.view", "volmon.portfolios.model"} & set(modules)


@pytest.mark.parametrize("model", ["adaptive", "normal", "laplace"])
def test_csv_json_and_python_give_the_same_table(desk, model):
    desk.save(sp500())
    table = volmon.analyze(sp500(), model=model)

    csv = desk.volmon("analyze", "prices.csv", "--model", model, "--format", "csv").out
    records = desk.volmon("analyze", "prices.csv", "--model", model, "--format", "json").json

    for read in (pd.read_csv(io.StringIO(csv)), pd.DataFrame(records)):
        assert list(read.columns) == COLUMNS
        assert list(read["date"]) == list(table.index.strftime("%Y-%m-%d"))
        np.testing.assert_allclose(read["log_score"], table["log_score"], rtol=1e-9)
        assert list(read["shock"].fillna("")) == list(table["shock"])


def test_the_summary_has_the_latest_figures_and_a_chart_on_request(desk):
    desk.save(sp500()[:"2008-09-15"])
    figures = volmon.forecast("prices.csv", levels=[0.995], exposure=1e6)

    result = desk.volmon(
        "analyze", "prices.csv", "--exposure", 1e6, "--level", 0.995, "--chart", "chart.png"
    )

    assert f"({figures.in_money(figures.risks[0].value_at_risk):,.0f})" in result.out
    for words in ("99.5% VaR", "Next 10 days", "Term structure", "−5% →", "Drift", "Weights"):
        assert words in result.out
    assert (desk.folder / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_a_lead_changes_the_forecasts(desk):
    alone = desk.volmon("analyze", "sample:nasdaq", "--format", "json").json
    led = desk.volmon("analyze", "sample:nasdaq", "--lead", "sample:sp500", "--format", "json").json

    assert led[-1]["close"] == alone[-1]["close"]
    assert led[-1]["forecast_volatility"] != alone[-1]["forecast_volatility"]


def test_in_a_folder_one_bad_series_is_reported_and_the_rest_finish(desk):
    (desk.folder / "many").mkdir()
    desk.save(sp500()[:100], "many/a.csv")
    desk.save(sp500()[:200], "many/=c.csv")
    (desk.folder / "many/b.csv").write_text("Exceeded the daily hits limit")

    csv, json = (desk.volmon("analyze", "many", "--format", form) for form in ("csv", "json"))

    assert csv.status == json.status == 1
    assert "b.csv" in csv.err
    assert pd.read_csv(io.StringIO(csv.out))["symbol"].tolist() == ["'=c"] * 200 + ["a"] * 100
    assert [record["symbol"] for record in json.json] == ["=c"] * 200 + ["a"] * 100


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["sample:sp500", "--model", "garch"], "laplace"),
        (["sample:sp500", "--model", "normal", "--discount", "0.5"], "0.67"),
        (["sample:sp500", "--level", "99"], "level"),
        (["sample:sp500", "--lead", "missing.csv"], "the lead"),
    ],
)
def test_bad_input_exits_2_with_its_cause(desk, arguments, cause):
    result = desk.volmon("analyze", *arguments)

    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_every_real_series_ends_with_finite_figures():
    files = [
        path for path in shared_path("prices").glob("*.csv") if "close" in path.read_text()[:30]
    ]

    figures = [volmon.forecast(path) for path in files]

    assert len(figures) == 12
    for each in figures:
        assert 0.01 < each.annualized_volatility < 3
        assert 0 < each.value_at_risk_99 < each.horizon.ten_day_value_at_risk_99 < 2


def test_the_api_sees_markets_together():
    prices = {
        "^IXIC": volmon.read_prices("sample:nasdaq")[:"2008-09-12"],
        "^GSPC": sp500()[:"2008-09-15"],
    }

    implied = volmon.across_markets(prices, lead="^GSPC").implied("^IXIC")

    assert implied.guide.symbol == "^GSPC"
    assert implied.log_return == pytest.approx(np.log(1192.70 / 1251.70), rel=0.25)  # a beta near 1
