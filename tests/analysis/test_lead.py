from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.forecasting import FORECAST_COLUMNS, analysis_of
from tests.support.prices import random_bars, shared_bars
from volmon.analysis.simulation import simulate, what_if
from volmon.market.calendars import get_calendar

OWN, LEAD = random_bars(200, seed=1), random_bars(200, seed=2)


def crashed(bars, row):
    bars = bars.copy()
    bars.iloc[row:] *= 0.9
    return bars


def test_the_leads_crash_widens_the_next_days_forecast_and_nothing_before():
    calm = analysis_of(OWN, lead=analysis_of(LEAD)).table
    warned = analysis_of(OWN, lead=analysis_of(crashed(LEAD, 150))).table

    pd.testing.assert_frame_equal(calm[:150], warned[:150], check_exact=True)
    assert calm[FORECAST_COLUMNS].iloc[150].equals(warned[FORECAST_COLUMNS].iloc[150])
    assert (warned[FORECAST_COLUMNS].iloc[151] > 1.1 * calm[FORECAST_COLUMNS].iloc[151]).all()


def test_shocks_and_the_regime_rest_on_own_history():
    own, own_columns = random_bars(300, seed=1), ["regime", "shock", "shock_rarity_days"]

    led = analysis_of(own, lead=analysis_of(crashed(random_bars(300, seed=2), 280)))

    pd.testing.assert_frame_equal(led.table[own_columns], analysis_of(own).table[own_columns])


def test_one_forecast_is_behind_every_figure():
    alone = analysis_of(OWN[:151])

    led = analysis_of(OWN[:151], lead=analysis_of(crashed(LEAD, 150)[:151]))

    horizon, own_horizon = simulate(led), simulate(alone)
    shown = led.table["annualized_volatility"].iloc[-1], led.next_volatility.estimate
    behind_the_risk = led.forecasts[-1].volatility * np.sqrt(252)
    assert [*shown, horizon.term_structure[1]] == pytest.approx([behind_the_risk] * 3)
    assert horizon.ten_day_value_at_risk_99 > 1.1 * own_horizon.ten_day_value_at_risk_99
    after_a_flat_day = (what_if(each, [0.0]).annualized_volatility for each in (led, alone))
    assert next(after_a_flat_day) > 1.1 * next(after_a_flat_day)


@given(known=st.integers(40, 199), holidays=st.sets(st.integers(0, 199), max_size=15))
def test_no_later_close_in_either_market_changes_an_earlier_row(known, holidays):
    lead = crashed(LEAD, known - 1).drop(LEAD.index[list(holidays)])
    lead_then = lead[lead.index <= OWN.index[known - 1]]

    then = analysis_of(OWN[:known], lead=analysis_of(lead_then))
    now = analysis_of(OWN, lead=analysis_of(lead))

    pd.testing.assert_frame_equal(then.table, now.table[:known], check_exact=True)


@pytest.mark.parametrize(("lead_days", "used_row"), [(200, 149), (150, 149), (148, 147)])
def test_the_next_forecast_names_the_lead_close_that_it_uses(lead_days, used_row):
    led = analysis_of(OWN[:150], lead=analysis_of(LEAD[:lead_days]))

    assert led.lead_day == LEAD.index[used_row].date()
    assert led.weights["follows the lead"] > 0


def test_over_a_known_holiday_the_next_forecast_keeps_up_with_the_lead():
    tokyo = get_calendar("XTKS")
    own = OWN.reindex(tokyo.sessions(date(2001, 1, 4), date(2001, 7, 23)))
    holiday = LEAD.index.get_loc("2001-07-20")
    lead = analysis_of(crashed(LEAD, holiday))
    reopened = analysis_of(own, calendar=tokyo, lead=lead).table.iloc[-1]

    closed = analysis_of(own[:-1], calendar=tokyo, lead=lead)

    assert closed.lead_day == date(2001, 7, 20)
    assert closed.forecasts[-1].value_at_risk(0.99) == pytest.approx(reopened["value_at_risk_99"])
    assert closed.next_volatility.estimate > 1.1 * closed.table["annualized_volatility"].iloc[-1]


def test_on_a_friday_the_next_forecast_is_for_monday():
    every_day = LEAD.set_axis(pd.date_range(end="2001-06-30", periods=200, name="date"))

    led = analysis_of(OWN[:"2001-06-01"], lead=analysis_of(every_day))

    assert led.lead_day == date(2001, 6, 3)


@pytest.mark.parametrize(
    ("lead_rows", "own_rows"),
    [(slice(0, 147), slice(150, None)), (slice(100, None), slice(0, 120))],
    ids=["late", "not yet started"],
)
def test_without_a_recent_lead_close_the_forecast_is_the_markets_own(lead_rows, own_rows):
    led = analysis_of(OWN, lead=analysis_of(LEAD[lead_rows]))

    pd.testing.assert_frame_equal(led.table[own_rows], analysis_of(OWN).table[own_rows])
    assert (led.lead_day is None) == (lead_rows.stop is not None)


@pytest.mark.parametrize(("model", "lead"), [("adaptive", OWN), ("normal", LEAD)])
def test_neither_the_lead_itself_nor_a_plain_filter_follows_the_lead(model, lead):
    led = analysis_of(OWN, model, lead=analysis_of(lead))

    pd.testing.assert_frame_equal(led.table, analysis_of(OWN, model).table, check_exact=True)
    assert led.lead_day is None


def test_new_york_improves_tokyo_london_and_frankfurt_and_harms_no_index():
    new_york = analysis_of(shared_bars("sp500")["1990":])

    def gain(name):
        bars = shared_bars(name)["1990":]
        led, alone = analysis_of(bars, lead=new_york).table, analysis_of(bars).table
        return (led["log_score"] - alone["log_score"]).iloc[1001:].mean()

    assert np.mean([gain(name) for name in ("nikkei225", "ftse100", "dax")]) > 0.002
    assert min(gain("djia"), gain("nasdaq")) > -0.0005
