"""One history in many vendors' layouts, and files that must be refused."""

import numpy as np
import pandas as pd
import pytest

from tests.support.prices import SHARED, shared_path
from tests.support.tables import assert_bars
from volmon.errors import InputError
from volmon.sources.options import ReadOptions
from volmon.workflows.loading import load_series

SYMBOLS = {
    "crsp_returns_and_level.csv": "spindx",
    "long_tidy.csv": "SPX",
    "wide_closes.csv": "SP500",
    "yf_download_multi.csv": "^GSPC",
}
CLOSES_ONLY = ("bloomberg", "crsp", "fred", "wide")
PRICE_FILES = sorted(
    {*SYMBOLS, *(path.name for path in SHARED.glob("price-files/ok/*"))} - {"crsp_returns_only.csv"}
)


@pytest.fixture
def expected():
    return pd.read_csv(shared_path("price-files/expected.csv"), index_col="date", parse_dates=True)


def load(name, **options):
    return load_series(shared_path(f"price-files/{name}"), ReadOptions.of(**options))


@pytest.mark.parametrize("name", PRICE_FILES)
def test_every_layout_gives_the_same_bars(name, expected):
    loaded = load(f"ok/{name}", symbol=SYMBOLS.get(name))

    assert_bars(loaded.reading, expected[["close"]] if name.startswith(CLOSES_ONLY) else expected)
    assert list(loaded.checked.frame.index) == list(expected.index)


@pytest.mark.parametrize(("name", "symbol"), SYMBOLS.items())
def test_a_file_of_several_symbols_lists_them(name, symbol):
    with pytest.raises(InputError, match=r"several series.*--symbol") as refusal:
        load(f"ok/{name}")

    assert symbol in str(refusal.value)


def test_every_return_of_a_returns_file_survives(expected):
    bars = load("ok/crsp_returns_only.csv", column="sprtrn", returns="fraction").checked.frame

    assert list(bars.index) == [pd.Timestamp("2008-05-30"), *expected.index]
    returns = np.expm1(bars["log_return"].to_numpy())[1:]
    assert returns[0] == pytest.approx(-0.010504)
    assert returns[1:] == pytest.approx(expected["close"].pct_change().to_numpy()[1:], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ok/crsp_returns_only.csv", "returns, not prices.*--returns"),
        ("refuse/ambiguous_day_month.csv", "day and month.*--date-order.*date_order"),
        ("refuse/duplicate_date_conflict.csv", "2008-09-29 appears twice.*1106.42.*1156.39"),
        ("refuse/header_only.csv", "header but no data rows"),
        ("refuse/html_error_page.csv", "web page.*429 Too Many Requests"),
        ("refuse/quota_message.csv", "message.*Exceeded the daily hits limit"),
        ("refuse/utc_shifted_dates.csv", "time zone.*--time-zone"),
        ("refuse/weekly_not_daily.csv", "rows are weekly"),
        ("refuse/yf_download_header_only.csv", "header but no data rows"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load(name)


def test_the_time_zone_settles_shifted_dates(expected):
    assert_bars(load("refuse/utc_shifted_dates.csv", time_zone="Europe/Berlin").reading, expected)


def test_the_date_order_settles_ambiguous_dates(expected):
    loaded = load("refuse/ambiguous_day_month.csv", date_order="MDY")

    assert_bars(loaded.reading, expected["2008-07-01":"2008-07-08"])
