"""Series that are refused because their returns would mean nothing."""

from contextlib import suppress

import numpy as np
import pytest

import volmon
from tests.support.prices import random_bars, shared_bars, shared_path
from volmon.errors import InputError
from volmon.market.identity import describe_market
from volmon.prices.checks.check import check_bars
from volmon.sources.files import read_file
from volmon.sources.options import ReadOptions

REPORTED = "price-files/reported"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("adjusted_by_subtraction", ["adjusted by subtraction", "--kind rate"]),
        ("yield_near_zero", ["--kind rate", "kind: rate"]),
        ("pegged_rate", ["the close never changes in 40 rows"]),
    ],
)
def test_the_refusal_names_the_cause(desk, name, words):
    result = desk.volmon("analyze", shared_path(f"{REPORTED}/{name}.csv"))

    assert result.status == 2
    assert all(each in " ".join(result.err.split()) for each in words)


@pytest.mark.parametrize("kind", ["rate", "price"])
def test_a_stated_kind_is_believed(desk, kind):
    result = desk.volmon("check", shared_path(f"{REPORTED}/yield_near_zero.csv"), "--kind", kind)

    assert result.status == 0
    assert "last 0.009" in result.out


def test_a_yield_that_has_been_below_zero_is_refused():
    with pytest.raises(InputError, match="--kind rate"):
        check_bars(shared_bars("yields/de10y"))


def test_a_share_that_collapses_to_pennies_is_still_a_price():
    fall = np.concatenate([np.zeros(400), np.linspace(0, -5, 30), np.full(70, -5)])
    bars = random_bars(500, volatility=0.04).mul(0.08 * np.exp(fall), axis="index")

    assert len(check_bars(bars).frame) == 500


@pytest.mark.parametrize("path", ["position-files/prices/LOW_YIELD.csv", "prices/yields/us10y.csv"])
def test_a_yield_that_moves_like_a_price_is_refused_by_its_name(desk, path):
    refused = desk.volmon("analyze", shared_path(path))

    assert (refused.status, "--kind rate" in " ".join(refused.err.split())) == (2, True)
    for kind in ("rate", "price"):
        assert desk.volmon("check", shared_path(path), "--kind", kind).status == 0


def closes_called(name, level):
    return (random_bars(60)["close"] * level / 100).round(2).rename(name)


@pytest.mark.parametrize(
    "name",
    [
        "DGS6MO",
        "DGS10",
        "DTB4WK",
        "DFII10",
        "T10Y2Y",
        "SOFR",
        "Yield",
        "YLD_YTM_MID",
        "10-Year Treasury Yield",
        "Yield to maturity",
        "Euribor 3M",
        "US10YT=RR",
        "DE 10Y",
        "10USY.B",
        "USGG10YR Index",
        "6 Mo",
    ],
)
def test_a_yield_s_heading_is_refused_unless_the_level_is_a_bond_s(name):
    with pytest.raises(InputError, match="name of a yield"):
        volmon.read_prices(closes_called(name, 4))

    assert len(volmon.read_prices(closes_called(name, 96))) == 60


@pytest.mark.parametrize("level", [0.05, 1, 9])
@pytest.mark.parametrize(
    "name",
    [
        "High Yield Bond",
        "Atlantica Yield",
        "Yield10 Bioscience",
        "Dividend Yield ETF",
        "Treasury Bond",
        "DGS",
        "YLD",
        "DTB",
        "3M",
        "US10.L",
        "SOFR ETF",
        "Rate",
        "Exchange rate",
        "DEXUSEU",
        "DEXHKUS",
        "NAV",
    ],
)
def test_a_price_with_a_like_name_is_not(name, level):
    assert len(volmon.read_prices(closes_called(name, level))) == 60


def test_no_reference_file_of_prices_is_called_a_yield():
    paths = [
        *shared_path("price-files/ok").iterdir(),
        *shared_path("position-files/prices").iterdir(),
    ]
    called = set()
    for path in paths:
        with suppress(InputError):  # not a file of one series
            reading = read_file(path, ReadOptions())
            try:
                reading.require_kind(describe_market(path.stem, from_file=True), is_stated=False)
            except InputError:
                called.add(path.stem)

    assert called == {"LOW_YIELD"}


def test_a_yield_that_was_watched_as_a_price_fails_loudly_and_loses_nothing(desk, undrawn):
    closes, market = closes_called("DGS10", 4), {"symbol": "TEN", "file": "prices.csv"}
    desk.save(closes[:-1])
    desk.configure([market | {"kind": "price"}])
    desk.run("2001-03-22")
    desk.save(closes[-5:])
    desk.configure([market])

    failed = desk.run("2001-03-23")

    assert (failed.status, "kind: rate" in " ".join(failed.err.split())) == (1, True)
    assert desk.stored("TEN")["close"].tolist() == closes[:-1].tolist()
    desk.run("2001-03-26")
    assert "kind: rate" in " ".join(desk.alerts("feed")[0].details)
    desk.configure([market | {"kind": "rate"}])
    assert desk.run("2001-03-26").status == 0
    assert desk.stored("TEN")["close"].tolist() == closes.tolist()
