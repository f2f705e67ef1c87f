import numpy as np
import pandas as pd
import pytest

from volmon.evaluation.detection import score_detection
from volmon.market.catalogue import Event

DAYS = pd.bdate_range("2001-01-01", periods=1260)


def detect(moves, shocks, events, first=0):
    returns = pd.Series(0.01 * (-1.0) ** np.arange(len(DAYS)), DAYS)
    returns.iloc[list(moves)] = list(moves.values())
    listed = [Event(name=name, date=DAYS[day].date()) for name, day in events]
    return score_detection(returns, np.isin(np.arange(len(DAYS)), shocks), first, listed, 252)


def test_each_rule_names_what_it_caught_and_missed_at_the_same_alert_rate():
    moves = {300: -0.04, 600: -0.09, 601: -0.06}
    events = [("out of the blue", 300), ("aftershock", 601), ("within the day", 900)]

    rules = detect(moves, [600, 900], events).rules

    assert rules["volmon"].caught == ("within the day",)
    assert rules["volmon"].missed == ("out of the blue", "aftershock")
    assert rules["fixed_percentage"].caught == ("aftershock",)
    assert rules["riskmetrics_z"].caught == ("out of the blue",)
    assert [rule.alerts_per_year for rule in rules.values()] == pytest.approx([0.4] * 3)


def test_any_of_an_events_days_catches_it():
    found = detect({500: -0.02, 501: -0.05}, [500], [("crash", 500), ("crash", 501)])

    assert found.rules["volmon"].caught == ("crash",)
    assert [event.day for event in found.events] == [DAYS[501].date()]


def test_a_short_window_takes_its_thresholds_from_earlier_days_too():
    moves = {500: -0.08, 700: -0.07, 1250: -0.03}

    found = detect(moves, [400, 1250], [("earlier", 500), ("inside", 1250)], first=1200)

    assert [event.name for event in found.events] == ["inside"]
    assert found.rules["volmon"].caught == ("inside",)
    assert found.rules["fixed_percentage"].missed == ("inside",)
