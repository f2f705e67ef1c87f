"""Sources whose closes are really opens."""

import numpy as np
import pandas as pd
import pytest

from tests.support.prices import random_bars
from volmon.analysis.moves import Moves
from volmon.prices.bars import Fault
from volmon.prices.checks.check import check_bars

SETTLED = 40  # rows, by which the habit has shown


@pytest.fixture
def true():
    """A market that trades round the clock, so that each day opens at the last close."""
    bars = random_bars(200)
    bars["open"] = bars["close"].shift().fillna(bars["open"])
    return bars.assign(high=bars.max(axis=1), low=bars.min(axis=1))


@pytest.fixture
def late(true):
    return true.assign(close=true["open"])


def test_each_close_comes_from_the_next_open_and_the_last_is_awaited(true, late):
    checked = check_bars(late)

    pd.testing.assert_frame_equal(checked.frame[SETTLED:], check_bars(true).frame[SETTLED:-1])
    assert checked.awaited == checked.next_day == late.index[-1].date()
    assert [finding.fault for finding in checked.findings] == [Fault.LATE_CLOSES]


def test_later_bars_never_change_an_earlier_row(late):
    whole = check_bars(late).frame

    for rows in range(5, SETTLED):
        earlier = check_bars(late[:rows]).frame
        pd.testing.assert_frame_equal(earlier, whole[: len(earlier)])


def test_a_source_that_mends_its_closes_is_believed_again(true, late):
    checked = check_bars(pd.concat([late[:100], true[100:]]))

    assert checked.frame["close"][SETTLED:].tolist() == true["close"][SETTLED:].tolist()
    assert checked.awaited is None


def test_opens_that_are_really_closes_change_nothing():
    bars = random_bars(3000)

    frame = check_bars(bars.assign(open=bars["close"])).frame

    assert frame["close"].tolist() == bars["close"].tolist()


def test_an_open_after_a_long_gap_is_not_the_close_before_it(late):
    frame = check_bars(late.drop(late.index[100:110])).frame

    assert late.index[99] not in frame.index


def test_a_false_bar_is_undone_like_any_other(late):
    late.iloc[100] *= 1.15

    lessons = Moves.of_bars(check_bars(late)).learnable.frame

    assert np.nanmax(lessons["up"] - lessons["down"]) < 0.05
