from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from tests.support.prices import random_bars
from volmon.market.calendars import get_calendar
from volmon.prices.bars import adjust, finished_bars


def test_adjusting_for_a_split_scales_the_whole_bar():
    true = random_bars(6)
    quoted = true.mul([2, 2, 2, 1, 1, 1], axis="index")

    pd.testing.assert_frame_equal(adjust(quoted, true["close"]), true)


def test_a_missing_adjusted_close_makes_no_false_jump():
    true = random_bars(6)
    with_holes = true["close"].mask([True, False, False, True, False, False])

    pd.testing.assert_frame_equal(adjust(true * 2, with_holes), true)


def test_without_any_adjusted_close_the_prices_stand():
    bars = random_bars(6)

    pd.testing.assert_frame_equal(adjust(bars, np.full(6, np.nan)), bars)


@pytest.mark.parametrize(
    ("calendar", "now", "last"),
    [
        ("XNYS", "2026-11-25 21:29", "2026-11-24"),
        ("XNYS", "2026-11-25 21:30", "2026-11-25"),
        ("XNYS", "2026-11-27 18:30", "2026-11-27"),  # an early close
        ("XNYS", "2026-11-26 22:00", "2026-11-26"),  # a bar on a holiday
        ("XTKS", "2026-11-25 03:15", "2026-11-24"),  # lunch
        ("24/7", "2026-11-26 00:29", "2026-11-24"),
        ("24/7", "2026-11-26 00:30", "2026-11-25"),
    ],
)
def test_a_bar_is_finished_only_after_the_close_and_the_delay(calendar, now, last):
    at = datetime.fromisoformat(now).replace(tzinfo=UTC)
    bars = random_bars(10, start="2026-11-20")

    finished = finished_bars(bars, get_calendar(calendar), at, timedelta(minutes=30))

    pd.testing.assert_frame_equal(finished, bars[:last])
