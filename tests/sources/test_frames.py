from io import StringIO

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import BARS, CLOSES, assert_bars
from volmon.errors import InputError
from volmon.sources.frames import FrameSource
from volmon.sources.options import ReadOptions

HISTORY = BARS.rename(columns=str.title).rename_axis("Date").assign(Volume=5, Dividends=0.0)
BY_TICKER = pd.concat({"AAA": HISTORY * 2, "BBB": HISTORY}, axis=1, names=["Ticker", "Price"])
DOWNLOAD = BY_TICKER.swaplevel(axis=1).sort_index(axis=1)
ONE_DOWNLOAD = DOWNLOAD.drop(columns="AAA", level="Ticker")
LONG = DOWNLOAD.stack("Ticker")


def read_frame(prices, options):
    return FrameSource(prices, options).read()


FRAMES = {
    "plain": BARS,
    "newest first": BARS[::-1],
    "yf.download": ONE_DOWNLOAD,
    "yf.download, reset": ONE_DOWNLOAD.reset_index(),
    "history in New York": HISTORY.tz_localize("America/New_York"),
    "history in Tokyo": HISTORY.tz_localize("Asia/Tokyo"),
    "date column": HISTORY.reset_index(),
    "filtered rows": HISTORY.reset_index().set_axis(np.arange(30) ** 2),
    "date objects": BARS.set_axis(BARS.index.date),
    "periods": BARS.to_period("D"),
    "text index": BARS.set_axis(BARS.index.strftime("%d/%m/%Y")),
    "integer dates": BARS.set_axis(BARS.index.strftime("%Y%m%d").astype(int)),
    "nullable": BARS.astype("Float64"),
    "all text": HISTORY.reset_index().astype(str),
    "unparsed header rows": pd.read_csv(StringIO(ONE_DOWNLOAD.to_csv())),
    "unparsed title": pd.read_csv(StringIO("Report,,,,\nOf today,,,,\n" + BARS.to_csv())),
    "no header": pd.read_csv(StringIO(BARS.to_csv(header=False)), header=None),
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames_give_their_bars_and_are_left_alone(name):
    frame = FRAMES[name].copy()

    reading = read_frame(frame, ReadOptions())

    assert_bars(reading, BARS)
    reading.bars.iloc[:] = 0.0
    pd.testing.assert_frame_equal(frame, FRAMES[name])


@pytest.mark.parametrize("name", [None, "Close", "LOW", 7203, ("Close", "^GSPC")])
def test_a_series_holds_closes_whatever_its_name(name):
    assert_bars(read_frame(BARS["close"].rename(name), ReadOptions()), CLOSES)


@pytest.mark.parametrize("frame", [DOWNLOAD, BY_TICKER, LONG, LONG.reset_index()])
def test_one_of_several_tickers_must_be_chosen(frame):
    assert_bars(read_frame(frame, ReadOptions(symbol="BBB")), BARS)
    with pytest.raises(InputError, match="the DataFrame: there are several series: AAA, BBB"):
        read_frame(frame, ReadOptions())


def test_a_download_of_another_ticker_is_refused():
    with pytest.raises(InputError, match='no series "AAA", only BBB'):
        read_frame(ONE_DOWNLOAD, ReadOptions(symbol="AAA"))


def test_returns_that_start_with_a_gap_keep_every_return():
    returns = BARS["close"].pct_change()

    closes = read_frame(returns, ReadOptions(returns="fraction")).bars["close"]

    assert list(closes.index) == list(BARS.index)
    assert closes.pct_change().tolist()[1:] == pytest.approx(returns.tolist()[1:])


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame(), "empty"),
        (DOWNLOAD[:0], "empty"),
        (BARS * np.nan, "no prices"),
        (BARS.reset_index(drop=True), "no column holds dates"),
        (pd.Series(np.arange(20_000, 20_030)), "no column holds dates"),
        (pd.DataFrame({"DAX": [9000, 9002, 9001], "SPX": 1.5}), "no column holds dates"),
        (BARS["close"].pct_change(), "returns, not prices"),
        (BARS.tz_localize("Europe/Berlin").tz_convert("UTC"), "time zone"),
        (BARS.set_axis(pd.date_range("2024", periods=30, freq="h")), "intraday"),
        (BARS.assign(close=[[1.5]] * 30), "not a number"),
        (BARS.assign(close=True), "not a number"),
    ],
)
def test_unusable_frames_are_refused(frame, cause):
    with pytest.raises(InputError, match=cause):
        read_frame(frame, ReadOptions())
