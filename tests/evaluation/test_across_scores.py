from datetime import date

import numpy as np
import pytest

from tests.support.linked_markets import analysis_of, noise
from tests.support.prices import shared_bars
from volmon.analysis.daily import analyze_market
from volmon.evaluation.across import score_across
from volmon.market.identity import Market, describe_market
from volmon.prices.checks.check import check_bars

LEAD, TWIN = Market("LEAD", "Lead"), Market("TWIN", "Twin")
RETURNS = {LEAD: noise(3000, seed=0)}
RETURNS[TWIN] = RETURNS[LEAD] + noise(3000, seed=1)


@pytest.fixture(scope="module")
def analyses():
    return {market: analysis_of(returns) for market, returns in RETURNS.items()}


def test_a_lead_that_is_half_the_variance_halves_the_error_on_hidden_days(analyses):
    scores = score_across(analyses, "LEAD")

    assert scores.hidden_days.error_ratio == pytest.approx(0.5, abs=0.07)
    assert scores.hidden_days.coverage == pytest.approx(0.9, abs=0.04)
    assert scores.reopenings is None


def test_the_gain_is_the_difference_in_log_score_however_the_analyses_were_made(analyses):
    informed = analyze_market(analyses[TWIN].bars, lead=analyses[LEAD])
    gains = (informed.table["log_score"] - analyses[TWIN].table["log_score"])["2005":"2006"]

    for twin in (informed, analyses[TWIN]):
        scores = score_across(
            {**analyses, TWIN: twin}, "LEAD", date(2005, 1, 1), date(2006, 12, 31)
        )
        (gain,) = scores.lead_gains
        assert (gain.days, gain.gain) == (len(gains), pytest.approx(gains.mean()))


def test_days_after_the_window_change_no_score(analyses):
    last = date(2008, 6, 30)
    shorter = {market: analysis_of(returns[: str(last)]) for market, returns in RETURNS.items()}

    assert score_across(analyses, "LEAD", last=last) == score_across(shorter, "LEAD")


def test_a_window_outside_the_data_gives_no_numbers(analyses):
    scores = score_across(analyses, "LEAD", first=date(2030, 1, 1))

    assert (scores.lead_gains, scores.hidden_days, scores.contagion) == ((), None, None)


def test_without_a_lead_only_contagion_is_scored_and_one_market_scores_nothing(analyses):
    scores = score_across(analyses, None)
    single = score_across({LEAD: analyses[LEAD]}, "LEAD")

    assert scores.hidden_days is None
    assert scores.contagion.brier == pytest.approx(scores.contagion.pooled_brier, rel=0.05)
    assert (single.hidden_days, single.lead_hidden_days, single.contagion) == (None, None, None)


def test_on_six_real_indices_every_part_beats_its_baseline():
    names = ("sp500", "djia", "nasdaq", "ftse100", "dax", "nikkei225")
    analyses = {
        describe_market(name, from_file=True): analyze_market(
            check_bars(shared_bars(name)["1990":])
        )
        for name in names
    }

    scores = score_across(analyses, "sp500", first=date(1994, 1, 1))

    gains = [gain.gain for gain in scores.lead_gains]
    assert np.mean(gains[2:]) >= 0.002
    assert min(gains) >= -0.0005
    for implied in (scores.hidden_days, scores.reopenings):
        assert implied.error_ratio < 0.7
        assert 0.87 <= implied.coverage <= 0.93
    assert scores.lead_reopenings.error_ratio < 1
    assert scores.contagion.wins
    for held in scores.contagion.reliability:
        assert held.trials < 1000 or held.frequency == pytest.approx(held.chance, abs=0.015)
