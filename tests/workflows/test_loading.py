from pathlib import Path

import pandas as pd
import pytest

from tests.support.prices import random_bars
from tests.support.tables import BARS
from volmon.errors import InputError
from volmon.sources.options import ReadOptions
from volmon.workflows.loading import expand_sources, load_series

NO_OPTIONS = ReadOptions()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_sample_comes_with_its_market():
    loaded = load_series("sample:sp500", NO_OPTIONS)

    assert loaded.market.calendar == "XNYS"
    assert loaded.checked.frame.loc["2008-09-15", "close"] == pytest.approx(1192.70)


def test_a_file_shows_gaps_only_with_a_calendar():
    BARS.drop(pd.to_datetime(["2023-12-12", "2023-12-25", "2024-01-01"])).to_csv("mine.csv")

    assert load_series("mine.csv", NO_OPTIONS).summary == ""
    assert "gap: 1" in load_series("mine.csv", NO_OPTIONS, calendar="XNYS").summary


def test_a_yahoo_symbol_loses_its_unfinished_bar(yahoo):
    bars = random_bars(20).set_axis(pd.date_range(end=pd.Timestamp.now("UTC").date(), periods=20))
    yahoo.serve("BTC-USD", bars, zone="UTC")

    loaded = load_series("BTC-USD", NO_OPTIONS)

    assert bars.index[-1] not in loaded.checked.frame.index
    assert loaded.checked.frame["close"].tolist()[:18] == pytest.approx(bars["close"].tolist()[:18])


@pytest.mark.parametrize(
    "source",
    ["prices.csv", "PRICES.CSV", "prices.cvs", "data/SPY", "my_prices", "a b", Path("SPY")],
)
def test_a_mistyped_path_is_not_sent_to_yahoo(yahoo, source):
    with pytest.raises(InputError, match="no such file"):
        load_series(source, NO_OPTIONS)

    assert yahoo.requests == []


def test_a_file_wins_over_a_symbol_of_the_same_name(yahoo):
    BARS.to_csv("SPY")

    assert len(load_series("SPY", NO_OPTIONS).checked.frame) == len(BARS)
    assert yahoo.requests == []


def test_an_option_for_files_is_not_silently_ignored():
    with pytest.raises(InputError, match=r"--column.*only to a file"):
        load_series("sample:sp500", ReadOptions(column="Open"))


def test_an_array_is_not_a_source():
    with pytest.raises(InputError, match=r"a source is .*not ndarray"):
        load_series(BARS.to_numpy(), NO_OPTIONS)


def test_a_folder_expands_into_its_price_files():
    Path("data").mkdir()
    with pytest.raises(InputError, match="data holds no price files"):
        expand_sources(["data"])
    for name in ("b.CSV", "a.xlsx", "~$a.xlsx", ".hidden.csv", "README.md"):
        Path("data", name).touch()

    assert expand_sources(["^GSPC", "data", "data/b.CSV"]) == ["^GSPC", "data/a.xlsx", "data/b.CSV"]
