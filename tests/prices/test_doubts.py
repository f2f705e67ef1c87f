"""Moves that may be false: which are doubted, what settles them, and what follows."""

import math
from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.support.prices import random_bars
from volmon.analysis.moves import Moves
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import PRICE_COLUMNS, Fault
from volmon.prices.checks.check import check_bars

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BEFORE, DAY, AFTER = "2019-06-11", "2019-06-12", "2019-06-13"
THE_DAY = date.fromisoformat(DAY)
SHAPES = pytest.mark.parametrize("shape", [PRICE_COLUMNS, ["close"]], ids=["bars", "closes"])


@pytest.fixture
def bars():
    return random_bars(100, start="2019-03-01") * 70


def doubts(checked):
    return [(str(doubt.day), doubt.fault) for doubt in checked.doubts]


def log_move(bars, start, end):
    return pytest.approx(math.log(bars.at[end, "close"] / bars.at[start, "close"]))


def largest_move(checked):
    return checked.frame[["log_return", "up", "down"]].abs().max().max()


@SHAPES
@pytest.mark.parametrize("ratio", [1.5, 2, 3, 4, 7, 20, 1 / 2, 1 / 5])
def test_a_gap_of_a_simple_ratio_is_doubted_and_the_next_day_goes_on_from_it(bars, shape, ratio):
    bars.loc[DAY:] /= ratio

    checked = check_bars(bars[shape])

    assert doubts(checked) == [(DAY, Fault.LIKELY_SPLIT)]
    assert checked.doubts[0].split == ratio
    assert "split, or else a real move" in checked.frame.at[DAY, "data_note"]
    assert largest_move(checked) < 0.05
    assert checked.frame.at[AFTER, "log_return"] == log_move(bars, DAY, AFTER)


@SHAPES
@pytest.mark.parametrize("ratio", [10, 100, 0.1, 0.01])
@pytest.mark.parametrize("real", [-0.12, -0.087, -0.05, 0.06, 0.116])
def test_the_suggested_ratio_does_not_swallow_the_day_s_real_move(bars, shape, ratio, real):
    bars.loc[DAY:] *= (1 + real) * bars.at[BEFORE, "close"] / bars.at[DAY, "close"] / ratio

    (doubt,) = check_bars(bars[shape]).doubts

    assert doubt.split == ratio
    settled = check_bars(bars[shape], splits={THE_DAY: doubt.split})
    assert settled.frame.at[DAY, "simple_return"] == pytest.approx(real)


@pytest.mark.parametrize("left", [2 / 3, 0.5, 0.2, 0.1, 0.05])
def test_a_fall_that_the_day_traded_down_to_is_real(bars, left):
    bars.loc[DAY, ["low", "close"]] *= left
    bars.loc[AFTER:] *= left

    checked = check_bars(bars)

    assert checked.findings == []
    assert checked.frame.at[DAY, "log_return"] == log_move(bars, BEFORE, DAY)


@SHAPES
@pytest.mark.parametrize("left", [0.8, 0.75, 0.6, 0.45, 1.5])
def test_a_gap_that_is_no_usual_split_is_real(bars, shape, left):
    bars.loc[DAY:] *= left

    assert check_bars(bars[shape]).findings == []


def test_a_volatility_index_has_no_splits(bars):
    bars.loc[DAY:] *= 2

    assert check_bars(bars, kind=SeriesKind.VOLATILITY_INDEX).findings == []


def test_a_penny_stocks_ticks_are_no_splits(bars):
    bars["close"] = np.resize([0.02, 0.03, 0.03, 0.02, 0.01], len(bars))

    assert doubts(check_bars(bars[["close"]], is_kind_stated=True)) == []


@pytest.mark.parametrize("close", [0, 1, 9999, -1, -999, 1248.92])
@pytest.mark.parametrize("typed", ["close", "whole bar", "closes only"])
def test_a_false_close_and_the_return_from_it_teach_nothing(bars, close, typed):
    bars = bars[["close"]].copy() if typed == "closes only" else bars
    bars.loc[DAY, PRICE_COLUMNS if typed == "whole bar" else "close"] = close

    checked = check_bars(bars)

    assert [(doubt.day, str(doubt.undone_on)) for doubt in checked.doubts] == [(THE_DAY, AFTER)]
    assert checked.frame.loc[DAY, ["log_return", "simple_return"]].isna().all()
    assert checked.frame.at[AFTER, "log_return"] == log_move(bars, BEFORE, AFTER)
    assert checked.frame.at[AFTER, "days_spanned"] == 2
    assert largest_move(checked) < 0.05


@pytest.mark.parametrize("closes", [[1, 1], [1, 1, 1, 1], [1, 9999], [9999, 0, 1]])
def test_several_false_closes_in_a_row_are_undone_together(bars, closes):
    first = bars.index.get_loc(DAY)
    bars.iloc[first : first + len(closes), -1] = closes

    checked = check_bars(bars[["close"]])

    assert largest_move(checked) < 0.05
    assert checked.doubts[0].undone_on == bars.index[first + len(closes)].date()


def test_a_close_far_outside_its_range_is_doubted_however_modest(bars):
    bars.loc[DAY, "close"] *= 1.08

    checked = check_bars(bars)

    assert doubts(checked) == [(DAY, Fault.FAR_OUTSIDE_RANGE)]
    assert checked.doubts[0].move == log_move(bars, BEFORE, DAY)


def test_a_crash_is_believed_where_every_close_lies_outside_its_range(bars):
    bars["close"] *= 0.8  # adjusted for dividends, unlike the rest
    bars.loc[DAY:] *= 0.85

    assert doubts(check_bars(bars)) == []


@pytest.mark.parametrize("factor", [10, 100, 1000, 0.1, 0.01])
@pytest.mark.parametrize("until", [DAY, "2019-06-20", None], ids=["a day", "a week", "for good"])
@pytest.mark.parametrize("slipped", ["whole bar", "close", "closes only"])
def test_a_slipped_decimal_never_reaches_the_estimate(bars, factor, until, slipped):
    bars = bars[["close"]].copy() if slipped == "closes only" else bars
    bars.loc[DAY:until, PRICE_COLUMNS if slipped == "whole bar" else ["close"]] *= factor

    checked = check_bars(bars)

    assert doubts(checked) == [(DAY, Fault.UNIT_CHANGE)]
    assert largest_move(checked) < 0.05
    assert checked.frame["close"].tolist() == bars["close"].tolist()


def test_a_crash_straight_after_a_false_close_is_still_seen(bars):
    bars.loc[DAY] *= 100
    bars.loc[AFTER:] *= 0.8

    assert check_bars(bars).frame.at[AFTER, "log_return"] == log_move(bars, BEFORE, AFTER)


@SHAPES
def test_a_plausible_false_close_counts_on_its_day_and_is_forgotten_on_the_next(bars, shape):
    bars.loc[DAY] *= 1.15

    checked = check_bars(bars[shape])

    assert checked.frame.at[DAY, "log_return"] == log_move(bars, BEFORE, DAY)
    assert DAY in checked.frame.at[AFTER, "data_note"]
    assert Moves.of_bars(checked).learnable.frame.loc[DAY:AFTER, "log_return"].isna().all()
    assert largest_move(Moves.of_bars(checked).learnable) < 0.05
    assert Moves.of_bars(checked).before(bars.index.get_loc(AFTER)).doubts == ()


def test_a_rebound_that_was_traded_through_undoes_nothing(bars):
    bars.loc[DAY, ["low", "close"]] = bars.loc[AFTER, ["open", "low"]] = bars.at[DAY, "low"] * 0.85

    assert check_bars(bars).findings == []


@pytest.mark.parametrize("is_adjusted", [False, True])
@pytest.mark.parametrize("ratio", [1.2, 4, 0.1])
def test_a_known_split_gives_the_clean_moves_whether_or_not_it_was_adjusted(
    bars, ratio, is_adjusted
):
    clean = check_bars(bars).frame
    bars.loc[DAY:] /= 1 if is_adjusted else ratio

    checked = check_bars(bars, splits={THE_DAY: ratio, date(1990, 1, 1): 2, date(2030, 1, 1): 2})

    moves = ["log_return", "simple_return", "up", "down"]
    pd.testing.assert_frame_equal(checked.frame[moves], clean[moves])
    assert checked.doubts == ()


@pytest.mark.parametrize("word", ["the user's", "a second source's"])
@pytest.mark.parametrize(
    ("columns", "until", "left"),
    [(PRICE_COLUMNS, None, 0.5), (PRICE_COLUMNS, DAY, 0.85), (["close"], None, 0.85)],
    ids=["like a split", "like a false close", "outside its range"],
)
def test_a_move_that_is_vouched_for_is_real(bars, word, columns, until, left):
    bars.loc[DAY:until, columns] *= left
    if word == "a second source's":
        bars.loc[DAY, "stated_return"] = math.log(left)

    checked = check_bars(bars, splits={THE_DAY: 1} if word == "the user's" else None)

    assert checked.doubts == ()
    assert checked.frame.at[DAY, "log_return"] == log_move(bars, BEFORE, DAY)


def test_a_files_own_column_rules_out_a_split_but_not_a_mistyped_close(bars):
    bars.loc["2019-05-15":] *= 0.5
    bars.loc[DAY, "close"] *= 0.4
    bars["stated_return"] = np.log(bars["close"]).diff().round(4)

    checked = check_bars(bars)

    assert doubts(checked) == [(DAY, Fault.FAR_OUTSIDE_RANGE)]
    assert checked.frame.at[AFTER, "log_return"] == log_move(bars, BEFORE, AFTER)


def test_a_false_close_soon_after_a_split_is_undone_alone(bars):
    bars.loc["2019-06-05":] /= 2
    bars.loc[DAY, "close"] = 9999

    checked = check_bars(bars)

    assert [doubt.undone_on for doubt in checked.doubts] == [None, date.fromisoformat(AFTER)]


@pytest.mark.parametrize("until", [None, DAY], ids=["bonus issue", "false close"])
def test_the_sources_own_figure_overrules_a_jump(bars, until):
    true_moves = np.log(bars["close"]).diff()
    bars.loc[DAY:until] /= 1.2
    bars.loc[DAY, "stated_return"] = true_moves[DAY]

    checked = check_bars(bars)

    assert doubts(checked) == [(DAY, Fault.CONTRADICTED)]
    np.testing.assert_allclose(checked.frame["log_return"], true_moves)


def test_the_sources_figure_for_one_day_does_not_hide_a_crash_among_missing_rows(bars):
    bars.loc[BEFORE:] *= 0.8
    bars["stated_return"] = np.log(bars["close"]).diff()

    frame = check_bars(bars.drop(bars["2019-06-07":DAY].index)).frame

    assert frame.at[AFTER, "log_return"] == log_move(bars, "2019-06-06", AFTER)


def test_a_blank_change_of_zero_does_not_hide_a_crash_that_was_traded(bars):
    bars.loc[DAY, ["low", "close"]] *= 0.85
    bars.loc[DAY, "stated_return"] = 0.0

    assert check_bars(bars[:DAY]).frame.at[DAY, "log_return"] == log_move(bars, BEFORE, DAY)


def test_a_stray_minus_sign_is_no_fall_through_zero(bars):
    bars.loc[DAY, ["low", "close"]] *= -1

    assert doubts(check_bars(bars)) == [(DAY, Fault.NON_POSITIVE)]


def test_a_fall_through_zero_passes_any_value_at_risk_and_teaches(bars):
    before = bars.at[BEFORE, "close"]
    bars.loc[DAY, ["low", "close"]] = -2 * before
    bars.loc[AFTER, ["open", "low", "close"]] = -before

    checked = check_bars(bars)

    row = bars.index.get_loc(DAY)
    assert checked.doubts == ()
    assert checked.frame.loc[DAY:AFTER, "simple_return"].tolist() == pytest.approx([-3, 0.5])
    assert Moves.of_bars(checked).outcome[row : row + 2] == pytest.approx([-np.inf, math.log(1.5)])
    assert Moves.of_bars(checked).learnable.frame.at[DAY, "log_return"] < -0.5


@SHAPES
@pytest.mark.parametrize("close", [0, 42.5, 9999])
def test_a_rates_false_close_is_doubted_too(bars, shape, close):
    rates = bars / 1700
    rates.loc[DAY, "close"] = close

    checked = check_bars(rates[shape], kind=SeriesKind.RATE)

    assert [day for day, _ in doubts(checked)] == [DAY]
    assert largest_move(checked) < 0.2
