import json
import logging
import os
import subprocess
import sys
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yfinance

from tests.support.prices import random_bars
from tests.support.yahoo import (
    CRUMB,
    EMPTY,
    NOT_FOUND,
    RATE_LIMITED,
    SERVER_ERROR,
    Reply,
    chart_reply,
    error_reply,
    serve_yahoo,
)
from volmon.errors import FetchError
from volmon.sources.yahoo import Yahoo

BARS = random_bars(30, start="2024-02-26")  # across New York's change of clocks
GOOD = chart_reply(BARS)


def without_timestamps():
    body = json.loads(GOOD.body)
    del body["chart"]["result"][0]["timestamp"]
    return Reply(200, json.dumps(body))


PASSING_FAILURES = {
    "error page": (SERVER_ERROR, "error page"),
    "maintenance page": (Reply(200, "<html>Will be right back</html>"), "error page"),
    "truncated JSON": (Reply(200, GOOD.body[:99]), "error page"),
    "JSON error": (error_reply(500, f"see https://example.com/?crumb={CRUMB}"), "no prices"),
    "refused crumb": (error_reply(401, "Invalid Crumb"), "no prices"),
    "cut connection": (replace(GOOD, hangs_up=True), "connection to Yahoo failed"),
    "no bars": (EMPTY, "no prices"),
    "null bars": (chart_reply(BARS * np.nan), "no prices"),
    "no timestamps": (without_timestamps(), "no prices"),
}


@pytest.fixture
def server():
    with serve_yahoo() as server:
        server.serve("^GSPC", BARS)
        yield server


@pytest.fixture
def waits():
    return []


@pytest.fixture
def yahoo(server, waits):
    return Yahoo(sleep=waits.append)


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo", "Pacific/Auckland", "UTC"])
def test_bars_arrive_under_the_exchanges_own_dates(server, yahoo, zone):
    server.serve("ANY", BARS, zone)

    download = yahoo.fetch("ANY", None)

    pd.testing.assert_frame_equal(download.bars, BARS, check_freq=False)
    assert download.time_zone == zone


def test_the_whole_history_reaches_back_to_1927(server, yahoo):
    server.serve("^GSPC", random_bars(5, start="1927-12-30"))

    assert yahoo.fetch("^GSPC", None).bars.index[0] == pd.Timestamp("1927-12-30")


def test_a_start_asks_for_that_day_onwards(yahoo):
    bars = yahoo.fetch("^GSPC", date(2024, 4, 1)).bars

    assert list(bars.index) == list(BARS["2024-04-01":].index)


def test_the_range_is_scaled_to_the_adjusted_close(server, yahoo):
    factor = np.where(np.arange(len(BARS)) < 10, 0.97, 1.0)
    server.serve("KO", BARS.assign(adjusted_close=BARS["close"] * factor))

    np.testing.assert_allclose(yahoo.fetch("KO", None).bars, BARS.mul(factor, axis="index"))


def test_an_unpublished_last_day_is_left_for_the_checks(server, yahoo):
    bars = BARS.copy()
    bars.iloc[-1] = np.nan
    server.serve("^GSPC", bars)

    assert yahoo.fetch("^GSPC", None).bars["close"].isna().tolist() == [False] * 29 + [True]


def test_the_later_of_two_rows_for_the_last_day_wins(server, yahoo):
    server.serve("^GSPC", pd.concat([BARS, BARS[-1:] * 1.01]))

    bars = yahoo.fetch("^GSPC", None).bars

    assert len(bars) == len(BARS)
    assert bars["close"].iloc[-1] == BARS["close"].iloc[-1] * 1.01


@pytest.mark.parametrize("symbol", ["EURUSD=X", "GC=F", "BTC-USD"])
def test_a_bar_stamped_at_midnight_keeps_its_date_in_summer(server, yahoo, symbol):
    summer = random_bars(5, start="2009-07-06")
    server.serve(symbol, summer)

    pd.testing.assert_frame_equal(yahoo.fetch(symbol, None).bars, summer, check_freq=False)


def test_a_shares_dividends_splits_and_currency_arrive(server, yahoo):
    events = {"dividends": {"2024-03-04": 2.0}, "splits": {"2024-03-12": 4, "2024-04-02": 0.1}}
    server.serve("VOD.L", BARS, "Europe/London", currency="GBp", **events)

    reading = yahoo.fetch("VOD.L", None)

    assert reading.currency == "GBp"
    assert reading.splits == {date(2024, 3, 12): 4, date(2024, 4, 2): 0.1}
    assert yahoo.fetch("VOD.L", date(2024, 4, 1)).splits == {date(2024, 4, 2): 0.1}
    paid_out = BARS["close"] - reading.bars["close"]
    assert paid_out["2024-03-01":"2024-03-04"].tolist() == pytest.approx([2.0, 0.0])
    assert len([r for r in server.requests if r.symbol]) == 3  # the zone, and the two histories


def test_a_separate_live_row_is_the_last_days_bar(server, yahoo):
    server.serve("^GSPC", BARS, live=123.0)

    closes = yahoo.fetch("^GSPC", None).bars["close"]

    assert closes.tolist() == [*BARS["close"][:-1], 123.0]


def test_the_stand_in_keeps_to_a_period_and_makes_currencies_a_day_late(server):
    server.serve("EURUSD=X", BARS)

    sent = yfinance.Ticker("EURUSD=X").history(start="2024-03-05", end="2024-03-08")

    assert sent["Close"].tolist() == BARS["close"]["2024-03-04":"2024-03-06"].tolist()


@pytest.mark.parametrize(("reply", "words"), PASSING_FAILURES.values(), ids=PASSING_FAILURES)
def test_a_lasting_failure_is_retried_and_then_explained(server, yahoo, waits, reply, words):
    server.fail("^GSPC", reply)

    with pytest.raises(FetchError, match=words) as caught:
        yahoo.fetch("^GSPC", None)

    assert waits == [1, 2, 4]
    assert len(str(caught.value)) < 100
    assert not any(leak in str(caught.value) for leak in (CRUMB, "://", "127.0.0.1"))


@pytest.mark.parametrize("reply", [SERVER_ERROR, EMPTY])
def test_a_passing_failure_is_waited_out(server, yahoo, waits, reply):
    server.fail("^GSPC", reply, times=2)

    assert len(yahoo.fetch("^GSPC", None).bars) == len(BARS)
    assert waits == [1, 2]


def test_a_failed_look_up_of_the_zone_is_really_repeated(server):
    server.fail("NEW", SERVER_ERROR)
    yahoo = Yahoo(sleep=lambda _: server.serve("NEW", BARS))

    assert len(yahoo.fetch("NEW", None).bars) == len(BARS)


def test_unknown_and_delisted_symbols_fail_without_waiting(server, yahoo, waits):
    server.fail("^GSPC", NOT_FOUND)

    # yfinance reports the first two unknown symbols of a process differently from the rest.
    for symbol in ["^GSPC", "TYPO1", "TYPO2", "TYPO3"]:
        with pytest.raises(FetchError, match="check the symbol"):
            yahoo.fetch(symbol, None)

    assert waits == []


def test_a_symbol_with_stored_history_is_not_doubted_for_a_passing_404(server, yahoo, waits):
    server.fail("^GSPC", NOT_FOUND, times=1)
    assert len(yahoo.fetch("^GSPC", date(2024, 4, 1)).bars) == 5
    assert waits == [1]

    server.fail("^GSPC", NOT_FOUND)
    with pytest.raises(FetchError, match="try again later"):
        yahoo.fetch("^GSPC", None)  # as a reload would


@pytest.mark.parametrize("is_known", [True, False])
def test_the_first_rate_limit_ends_the_runs_requests(server, yahoo, waits, is_known):
    server.serve("NEXT", BARS)
    limited = "^GSPC" if is_known else "NEW"
    server.fail(limited, RATE_LIMITED)

    for symbol in (limited, "NEXT"):
        with pytest.raises(FetchError, match="429") as caught:
            yahoo.fetch(symbol, None)
        assert caught.value.retry_after == timedelta(minutes=30)

    # yfinance itself repeats a refused request once.
    assert len(server.downloads()) == (2 if is_known else 0)
    assert {request.symbol for request in server.requests} == {None, limited}
    assert waits == []


def fetch_ten_failing_markets(server, yahoo):
    for symbol in "ABCDEFGHIJ":
        server.serve(symbol, BARS)
        server.fail(symbol, SERVER_ERROR)
        with pytest.raises(FetchError):
            yahoo.fetch(symbol, None)


def test_an_outage_is_not_waited_out_again_for_every_market(server, yahoo, waits):
    fetch_ten_failing_markets(server, yahoo)

    assert sum(waits) < 20
    assert len(yahoo.fetch("^GSPC", None).bars) == len(BARS)


def test_all_markets_share_one_budget(server, waits):
    fetch_ten_failing_markets(server, Yahoo(budget_seconds=6, sleep=waits.append))

    assert 3 <= sum(waits) <= 6


def test_a_silent_server_is_given_up_once_the_budget_is_spent(server, waits):
    yahoo = Yahoo(budget_seconds=0, sleep=waits.append)
    server.fail("^GSPC", replace(GOOD, delay=60))
    server.fail("A", SERVER_ERROR)

    with pytest.raises(FetchError, match="Timeout"):
        yahoo.fetch("^GSPC", None)
    with pytest.raises(FetchError, match="error page"):
        yahoo.fetch("A", None)
    asked = len(server.requests)
    with pytest.raises(FetchError, match="ran out"):
        yahoo.fetch("B", None)

    assert waits == []
    assert len(server.requests) == asked


def test_yfinance_logs_nothing_and_is_left_as_it_was(server, yahoo, caplog):
    server.fail("^GSPC", SERVER_ERROR, times=1)

    with caplog.at_level(logging.DEBUG, "yfinance"):
        yahoo.fetch("^GSPC", None)

    assert [record for record in caplog.records if record.name == "yfinance"] == []
    assert yfinance.config.debug.hide_exceptions
    assert not logging.getLogger("yfinance").disabled


def test_a_process_on_the_far_side_of_the_world_gets_the_same_dates(server, tmp_path):
    server.serve("^N225", BARS, "Asia/Tokyo")
    script = f"""
from tests.support.yahoo import route_yfinance
from volmon.sources.yahoo import Yahoo
with route_yfinance({server.port}):
    print(Yahoo({str(tmp_path)!r}).fetch("^N225", None).bars.index[0])
"""

    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TZ": "Pacific/Honolulu"},
        capture_output=True,
        text=True,
        check=True,
    )

    assert (result.stdout, result.stderr) == ("2024-02-26 00:00:00\n", "")
    assert list(tmp_path.glob("*.db"))
