import json
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.linked_markets import analysis_of, noise
from tests.support.prices import shared_bars
from volmon.analysis.across import across_markets
from volmon.analysis.daily import analyze_market
from volmon.errors import InputError
from volmon.market.calendars import get_calendar
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.prices.checks.check import check_bars

DAYS = 900
LEAD, TWIN = Market("LEAD", "Lead", region="us"), Market("TWIN", "Twin", region="us")
EAST, ALONE = Market("EAST", "East", region="jp"), Market("ALONE", "Alone")
RETURNS = {LEAD: noise(DAYS, seed=0)}
RETURNS[TWIN] = 0.9 * RETURNS[LEAD] + noise(DAYS, seed=1, volatility=0.002)
RETURNS[EAST] = 0.6 * RETURNS[LEAD].shift(fill_value=0) + noise(DAYS, seed=2, volatility=0.004)
RETURNS[ALONE] = noise(DAYS, seed=3)
DATES = RETURNS[LEAD].index
LAST = DATES[-1].date()


def together(returns, lead="LEAD"):
    return across_markets({market: analysis_of(own) for market, own in returns.items()}, lead)


def with_calendar(market, calendar):
    return replace(market, calendar=calendar)


@pytest.fixture(scope="module")
def across():
    return together(RETURNS)


class TestExplained:
    def test_a_market_that_closes_earlier_follows_the_leads_day_before(self, across):
        explained = across.explained("EAST", LAST)

        assert explained.beta_low < 0.6 < explained.beta_high < explained.beta_low + 0.12
        assert explained.follows == pytest.approx(explained.beta * RETURNS[LEAD].iloc[-2])
        assert explained.follows + explained.local == pytest.approx(RETURNS[EAST].iloc[-1])
        assert explained.lead == LEAD

    @pytest.mark.parametrize(
        ("lead_calendar", "calendar", "same_date_counts"),
        [
            ("XNYS", "XNYS", True),
            ("XTKS", "XNYS", True),
            ("XNYS", "XTKS", False),
            ("XNYS", None, False),
            (None, None, False),
        ],
    )
    def test_a_same_date_close_counts_only_if_calendars_show_it_was_not_later(
        self, lead_calendar, calendar, same_date_counts
    ):
        returns = {
            with_calendar(LEAD, lead_calendar): RETURNS[LEAD],
            with_calendar(TWIN, calendar): RETURNS[TWIN],
        }

        explained = together(returns).explained("TWIN", LAST)

        known = RETURNS[LEAD].iloc[-1 if same_date_counts else -2]
        assert explained.lead_log_return == pytest.approx(known)
        assert explained.beta == pytest.approx(0.9 if same_date_counts else 0, abs=0.1)

    def test_an_early_close_is_before_a_lead_that_usually_closes_with_it(self):
        returns = {
            with_calendar(LEAD, "XTSE"): RETURNS[LEAD],
            with_calendar(TWIN, "XNYS"): RETURNS[TWIN],
        }
        # New York closed at 13:00 on the day after Thanksgiving; Toronto at 16:00.
        assert together(returns).explained("TWIN", date(2003, 11, 28)) is None
        assert together(returns).explained("TWIN", date(2003, 11, 21)) is not None

    def test_a_holiday_is_followed_by_all_the_lead_did_meanwhile(self):
        returns = {LEAD: RETURNS[LEAD], EAST: RETURNS[EAST].drop(DATES[-2])}

        explained = together(returns).explained("EAST", LAST)

        assert explained.lead_log_return == pytest.approx(RETURNS[LEAD].iloc[-3:-1].sum())

    def test_nothing_is_explained_without_a_new_lead_close_or_enough_history(self, across):
        late_lead = together({LEAD: RETURNS[LEAD][:-3], EAST: RETURNS[EAST]})

        assert late_lead.explained("EAST", LAST) is None
        assert across.explained("EAST", DATES[50].date()) is None
        assert across.explained("LEAD", LAST) is None


def after_a_fall(market, days_missed=1, lead="LEAD"):
    """The market misses the last days, on which the lead and its twin are flat and then fall."""
    returns = {one: own.copy() for one, own in RETURNS.items()}
    returns[LEAD].iloc[-5:] = [0.001, -0.001, 0.001, -0.001, -0.05]
    returns[TWIN].iloc[-5:] = 0.9 * returns[LEAD].iloc[-5:]
    returns[market] = returns.pop(with_calendar(market, None))[:-days_missed]
    return together(returns, lead).implied(market.symbol)


class TestImplied:
    def test_a_closed_market_is_expected_to_catch_up_when_it_reopens(self):
        analyses = {
            LEAD: analysis_of(RETURNS[LEAD].mask(DATES[-1] == DATES, -0.05)),
            EAST: analysis_of(RETURNS[EAST][:-1], without=[DATES[-100]]),
        }

        implied = across_markets(analyses, "LEAD").implied("EAST")

        assert implied.reopening
        assert (implied.since, implied.through) == (DATES[-2].date(), LAST)
        assert implied.log_return == pytest.approx(0.6 * (RETURNS[LEAD].iloc[-2] - 0.05), rel=0.15)
        assert implied.low < implied.log_return < implied.high < 0

    def test_a_late_market_has_moved_only_with_what_came_before_its_close(self):
        twin = after_a_fall(TWIN)
        east = after_a_fall(with_calendar(EAST, "XTKS"))

        assert not twin.reopening
        assert not east.reopening
        assert twin.low < -0.045 < twin.high < -0.04
        assert east.log_return == pytest.approx(0, abs=0.003)

    def test_the_interval_widens_with_the_days_missed(self):
        one, four = after_a_fall(ALONE), after_a_fall(ALONE, days_missed=4)

        assert four.high - four.low == pytest.approx(2 * (one.high - one.low), rel=0.25)

    @pytest.mark.parametrize("lead", ["LEAD", None])
    def test_the_market_that_explains_most_stands_in_for_the_lead(self, lead):
        implied = after_a_fall(LEAD, lead=lead)

        assert implied.guide == TWIN
        assert implied.log_return == pytest.approx(-0.05, rel=0.1)

    def test_nothing_is_implied_when_up_to_date_long_ended_or_unrelated(self, across):
        assert across.implied("EAST") is None
        assert after_a_fall(EAST, days_missed=30) is None
        assert after_a_fall(ALONE, lead=None) is None

    def test_each_missing_session_is_implied_as_it_was_that_evening(self):
        sessions = get_calendar("XNYS").sessions(DATES[0].date(), LAST)
        twin, missing = with_calendar(TWIN, "XNYS"), sessions[[700, 701, 800]]
        returns = {LEAD: RETURNS[LEAD][sessions], twin: RETURNS[TWIN][sessions]}

        def as_of(day):
            kept = returns[twin][:day]
            analyses = {
                LEAD: analysis_of(returns[LEAD][:day]),
                twin: analysis_of(kept, "XNYS", without=missing[missing <= day]),
            }
            return across_markets(analyses, "LEAD")

        gaps = as_of(sessions[-1]).implied_gaps("TWIN")

        assert gaps == tuple(as_of(day).implied("TWIN") for day in missing)
        assert gaps[1].since == sessions[699].date()
        assert gaps[1].log_return == pytest.approx(returns[twin][missing[:2]].sum(), abs=0.008)

    def test_on_the_evening_of_lehman_tokyo_is_expected_to_fall(self):
        analyses = {
            Market(name, name): analyze_market(check_bars(shared_bars(name)[:"2008-09-15"]))
            for name in ("sp500", "nikkei225")
        }

        tokyo = across_markets(analyses, "sp500").implied("nikkei225")

        assert -0.04 < tokyo.log_return < -0.025
        assert tokyo.low < np.log(1 - 0.05) < tokyo.high


class TestContagion:
    def test_trials_equal_a_plain_loop_over_markets_with_holidays(self):
        returns = {**RETURNS, EAST: RETURNS[EAST].drop(DATES[::9]), ALONE: RETURNS[ALONE][300:]}
        across = together(returns)
        large = {}
        for symbol, history in across.aligned.items():
            table = history.analysis.table.dropna(subset="forecast_volatility")
            large[symbol] = table["log_return"].abs() > 2 * table["forecast_volatility"]
        expected = {
            (day, sender, catcher, later.index[0], later.iloc[0])
            for sender, moves in large.items()
            for day in moves.index[moves]
            for catcher, own in large.items()
            if catcher != sender and own.index[0] <= day and len(later := own[own.index > day])
        }

        trials = across.contagion.trials[["opened", "sender", "catcher", "settled", "followed"]]

        assert len(trials) == len(expected) > 200
        assert set(trials.itertuples(index=False, name=None)) == expected

    def test_learning_a_few_dates_at_a_time_changes_nothing(self, monkeypatch):
        gappy = {**RETURNS, EAST: RETURNS[EAST][np.arange(DAYS) % 20 > 6]}
        at_once = together(gappy).contagion.trials

        monkeypatch.setattr("volmon.analysis.across.contagion._PAIRS_AT_ONCE", 100)

        pd.testing.assert_frame_equal(together(gappy).contagion.trials, at_once, rtol=1e-12)

    def test_it_learns_who_sends_and_who_catches(self, across):
        contagion = across.contagion
        latest = contagion.latest

        assert latest["catching"].idxmax() == "EAST"
        assert latest.loc["EAST", "catching_low"] > 1
        assert latest.loc["LEAD", "sending"] > latest.loc["ALONE", "sending"]
        assert contagion.catching["EAST"].iloc[-1].tolist() == latest.iloc[2, 3:].tolist()
        assert contagion.same_region["mean"].iloc[-1] < 1

    def test_london_and_frankfurt_share_a_region_and_unknown_regions_share_none(self):
        def factor(*regions):
            markets = [replace(LEAD, region=regions[0]), replace(ALONE, region=regions[1])]
            returns = dict(zip(markets, [RETURNS[LEAD], RETURNS[ALONE]], strict=True))
            return together(returns).contagion.same_region["mean"].iloc[-1]

        assert factor("uk", "eu") == factor("mars", "mars") != 1
        assert factor("uk", "us") == factor(None, None) == 1

    def test_the_chances_given_are_those_that_are_scored(self, across):
        trials = across.contagion.trials
        for day in trials["opened"].unique()[-10:]:
            opened = trials[trials["opened"] == day].groupby("catcher")["chance"].mean()
            assert across.large_move_chances(day.date()) == pytest.approx(opened.to_dict())

    def test_a_day_without_a_large_move_gives_no_chances(self, across):
        quiet = DATES[:-1].difference(across.contagion.trials["opened"])[-1]

        assert across.large_move_chances(quiet.date()) == {}
        assert across.large_move_chances(date(2030, 1, 1)) == {}


def test_breadth_counts_stressed_markets_and_keeps_a_closed_one_for_a_week():
    returns = {market: own.copy() for market, own in RETURNS.items()}
    for own in returns.values():
        own.iloc[800:] *= 6
    returns[ALONE] = returns[ALONE][:-20]

    breadth = together(returns).breadth

    assert breadth.loc[DATES[-18], ["stressed", "markets"]].tolist() == [4, 4]
    assert breadth["markets"].iloc[-1] == 3
    assert breadth["index"][: DATES[799]].mean() < 0.4 < 0.8 < breadth["index"][DATES[820]] <= 1


@given(
    cut=st.integers(150, DAYS - 2), changed=st.sampled_from(list(RETURNS)), seed=st.integers(9, 99)
)
def test_no_later_close_in_any_market_changes_an_earlier_row(cut, changed, seed):
    day = DATES[cut]
    holidays = np.random.default_rng(seed).random((len(RETURNS), DAYS)) < 0.05
    returns = {
        market: own[~off] for (market, own), off in zip(RETURNS.items(), holidays, strict=True)
    }
    then = together({market: own[:day] for market, own in returns.items()})
    returns[changed] = returns[changed].where(
        returns[changed].index <= day, noise(DAYS, seed, 0.04)
    )
    now = together(returns)

    def frames(across):
        contagion = across.contagion
        return [
            across.breadth,
            contagion.sending,
            contagion.catching,
            contagion.same_region,
            contagion.trials.set_index("settled"),
            *(across.explained_by_date(market.symbol) for market in RETURNS),
        ]

    for earlier, later in zip(frames(then), frames(now), strict=True):
        pd.testing.assert_frame_equal(earlier, later[:day], check_freq=False)
    for recent in DATES[cut - 10 : cut + 1].date:
        assert then.large_move_chances(recent) == now.large_move_chances(recent)


@pytest.mark.parametrize("markets", [[], [LEAD], [EAST, TWIN], list(RETURNS)])
def test_any_number_of_markets_with_or_without_their_lead_gives_valid_json(markets):
    across = together({market: RETURNS[market] for market in markets})

    figures = json.loads(json.dumps(across.as_dict(), allow_nan=False))

    assert list(figures["markets"]) == [market.symbol for market in markets]
    assert across.contagion.trials.empty == across.contagion.sending.empty == (len(markets) < 2)


def test_an_unknown_symbol_is_refused_with_those_that_are_known(across):
    with pytest.raises(InputError, match="EAST"):
        across.implied("EST")


def with_a_fifth_series(across, kind):
    """One that moves half as far as the lead, and a little on its own."""
    closes = 20 + (RETURNS[LEAD].shift(fill_value=0) / 2 + noise(DAYS, 4, 0.001)).cumsum()
    analyses = {one.market: one.analysis for one in across.aligned.values()}
    fifth = analyze_market(check_bars(closes.to_frame("close"), kind=kind))
    return across_markets(analyses | {Market("FIFTH", "Fifth", kind=kind): fifth}, "LEAD")


@pytest.mark.parametrize("kind", [SeriesKind.VOLATILITY_INDEX, SeriesKind.PORTFOLIO])
def test_a_series_made_from_other_markets_stays_out_of_breadth_and_contagion(across, kind):
    more = with_a_fifth_series(across, kind)

    pd.testing.assert_frame_equal(more.breadth, across.breadth)
    pd.testing.assert_frame_equal(more.contagion.latest, across.contagion.latest)
    assert more.as_dict()["markets"]["FIFTH"]["contagion"] is None


def test_a_rate_counts_in_breadth_and_is_explained_in_its_own_unit(across):
    more = with_a_fifth_series(across, SeriesKind.RATE)

    explained = more.as_dict()["markets"]["FIFTH"]["explained"]

    assert more.breadth["markets"].iloc[-1] == 5
    assert explained["beta"] == pytest.approx(0.5, abs=0.02)
    assert explained["change"] == pytest.approx(explained["follows"], abs=0.004)
