import re

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support.feeds import FRED
from tests.support.prices import random_bars
from tests.support.tables import BARS, written


def test_check_says_how_a_file_was_understood(desk):
    text = written("Kurse\nDatum;Schluss", "{d:%d/%m/%Y};{c}").replace(".", ",")
    (desk.folder / "kurse.csv").write_text(text + "Quelle: eine Börse\n", encoding="utf-8")

    result = desk.volmon("check", "kurse.csv")

    assert result.status == 0
    for fact in (
        "separated by semicolons; the data start on line 3",
        '"Datum"; day, month, year',
        "decimal comma",
        "30 from 2023-12-04 to 2024-01-12",
        "no bar was dropped or doubted",
        "Skipped 1 line: not dated\n    33",
    ):
        assert fact in result.out


def test_check_lists_every_faulty_bar_with_neighbours_as_one_run(desk):
    bars = BARS.copy()
    bars.loc["2023-12-12":"2023-12-18"] = np.nan
    bars.loc["2023-12-25"] = np.nan
    bars.loc["2024-01-09", "low"] /= 10
    desk.save(bars)

    out = desk.volmon("check", "prices.csv").out

    assert "Dropped 6 bars: no close" in out
    assert "    2023-12-12..2023-12-18, 2023-12-25\n" in out
    assert "Doubted 2024-01-09: " in out


def test_an_ambiguous_file_exits_2_until_its_options_are_given(desk):
    days = pd.bdate_range("2024-02-05", periods=4)
    rows = "".join(f"{day:%d/%m/%Y};1,234;2,34{day.day}\n" for day in days)
    (desk.folder / "prices.csv").write_text("Date;AAA;BBB\n" + rows)
    options = []

    for option, value in (("--symbol", "BBB"), ("--decimal", "comma"), ("--date-order", "dmy")):
        refused = desk.volmon("check", "prices.csv", *options)
        assert (refused.status, refused.out) == (2, "")
        assert option in refused.err
        options += [option, value]

    assert "first 2.345, last 2.348" in desk.volmon("check", "prices.csv", *options).out


def test_a_wrong_option_value_is_explained(desk):
    result = desk.volmon("check", "prices.csv", "--time-zone", "Berlin")

    assert result.status == 2
    assert "such as Europe/Berlin" in result.err


def test_a_files_text_cannot_control_the_terminal(desk):
    (desk.folder / "prices.csv").write_text(written("Date,[red]\x1b[2JX", "{d:%Y-%m-%d},{c}"))

    out = desk.volmon("check", "prices.csv").out

    assert "[red]" in out
    assert "\x1b" not in out


class TestAWatchedMarket:
    @pytest.fixture(autouse=True)
    def _watch(self, desk):
        returns = random_bars(300)["close"].pct_change().rename("Tagesrendite")
        returns["2001-06-01"] = 0.5
        (desk.folder / "data").mkdir()
        returns.to_csv(desk.folder / "data/fund.csv", date_format="%y%m%d")
        options = {"returns": "fraction", "date_format": "%y%m%d", "ignore": "2001-06-01"}
        desk.configure([{"symbol": "FUND", "file": "data/fund.csv", **options}])
        self.last = 100 * (1 + returns.drop(pd.Timestamp("2001-06-01"))).prod()

    @pytest.mark.parametrize("source", ["fund", "data/fund.csv", "./data/../data/fund.csv"])
    def test_is_checked_with_its_options(self, desk, source):
        result = desk.volmon("check", source)

        assert "those of FUND in the config" in result.out
        assert "Dropped 2001-06-01" in result.out
        assert f"last {self.last:.2f}" in result.out

    def test_gives_way_to_an_option_that_is_typed(self, desk):
        assert "in per cent" in desk.volmon("check", "FUND", "--returns", "percent").out

    def test_is_backtested_with_its_options(self, desk):
        assert desk.volmon("backtest", "data", "--quick").status == 0
        assert (
            "FUND"
            in volmon.backtest("fund", config="config.yaml", quick=True)
            .as_dict()["markets"][0]
            .values()
        )

    def test_is_left_out_with_a_warning_if_the_config_is_broken(self, desk):
        desk.config_path.write_text("markets: [")

        assert "not valid YAML" in desk.volmon("check", "sample:sp500").err
        assert desk.volmon("check", "sample:sp500").status == 0
        assert desk.volmon("check", "sample:sp500", "--config", "config.yaml").status == 2


def test_check_tries_a_watched_markets_fallback(desk, feeds):
    desk.save(BARS)
    desk.configure([{"symbol": "MINE", "file": "prices.csv", "fallback": feeds.local(FRED)}])

    assert re.search("Fallback  fails: SP500 at .*HTTP 404", desk.volmon("check", "MINE").out)
    feeds.serve("SP500", BARS)
    assert f"last {BARS['close'].iloc[-1]:,.2f} on 2024-01-12" in desk.volmon("check", "MINE").out
