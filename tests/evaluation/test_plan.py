from datetime import date

import numpy as np
import pandas as pd
import pytest

from volmon.errors import InputError
from volmon.evaluation.plan import BacktestPlan, Span, find_span

DAYS = pd.bdate_range("2001-01-01", periods=3000)


def span(days, start=None, end=None):
    log_scores = pd.Series(np.where(np.arange(days) < 20, np.nan, 3.0), DAYS[:days])
    start, end = (None if day is None else DAYS[day].date() for day in (start, end))
    return find_span(log_scores, BacktestPlan(start=start, end=end))


@pytest.mark.parametrize(
    ("days", "expected"),
    [(3000, Span(1000, 250, 3000)), (1100, Span(250, 250, 1100)), (300, Span(20, 20, 300))],
)
def test_a_shorter_history_leaves_fewer_days_for_learning(days, expected):
    assert span(days) == expected


@pytest.mark.parametrize("start", [400, 2000])
def test_a_window_is_scored_whole_with_both_ends(start):
    assert span(3000, start, start + 40) == Span(start, start, start + 41)


@pytest.mark.parametrize(("start", "end"), [(2000, 2100), (0, 10)])
def test_a_window_outside_the_data_says_which_days_there_are(start, end):
    with pytest.raises(InputError, match="between 2001-01-29 and 2002-02-22"):
        span(300, start, end)


def test_a_backward_window_is_refused():
    with pytest.raises(InputError, match="swap them"):
        BacktestPlan(start=date(2009, 1, 1), end=date(2008, 1, 1))
