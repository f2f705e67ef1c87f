"""A false close that could not be known on its day."""

import numpy as np
import pandas as pd
import pytest

from tests.support.prices import random_bars
from volmon.analysis.daily import analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.prices.checks.check import check_bars

FALSE_ROWS = [100, 280]
FORECAST = ["forecast_volatility", "value_at_risk_99", "expected_shortfall_975"]


@pytest.fixture(params=["adaptive", "normal"])
def table_of(request):
    model = ModelSettings.of(name=request.param)
    return lambda bars: analyze_market(check_bars(bars), model).table


@pytest.fixture
def spiked():
    bars = random_bars(300)
    bars.iloc[FALSE_ROWS] *= 1.15
    return bars


@pytest.mark.parametrize("row", FALSE_ROWS)
def test_no_row_knows_that_a_close_will_be_undone(table_of, spiked, row):
    lasting = spiked.copy()
    lasting.iloc[row + 1 :] *= 1.15

    table, undisturbed = table_of(spiked), table_of(lasting)

    pd.testing.assert_frame_equal(table[: row + 1], table_of(spiked[: row + 1]), rtol=1e-5)
    np.testing.assert_allclose(table[FORECAST][: row + 2], undisturbed[FORECAST][: row + 2], 1e-5)


def test_later_forecasts_are_those_of_a_clean_history(table_of, spiked):
    ratio = table_of(spiked)["forecast_volatility"] / table_of(random_bars(300))[FORECAST[0]]

    assert ratio.iloc[FALSE_ROWS[0] + 1] > 1.3
    assert ratio.drop(ratio.index[np.add(FALSE_ROWS, 1)]).dropna().between(0.9, 1.1).all()
