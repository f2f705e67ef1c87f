"""A market that is watched through a file of returns."""

import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500

pytestmark = pytest.mark.usefixtures("undrawn")

RETURNS = 100 * sp500()["close"].pct_change().dropna().rename("Return")


def test_a_growing_file_of_returns_alerts_and_has_the_rows_of_analyze(desk):
    desk.configure([{"symbol": "FUND", "file": "fund.csv", "returns": "percent"}])

    for day in ("2008-09-12", "2008-09-15"):
        desk.save(RETURNS[:day], "fund.csv")
        assert desk.run(day).status == 0

    assert [str(alert.day) for alert in desk.alerts("shock")] == ["2008-09-15"]
    stored, table = desk.stored("FUND"), volmon.analyze("fund.csv", returns="percent")
    assert stored["close"].iloc[-1] == pytest.approx(100 * 1192.70 / 1268.80)
    pd.testing.assert_series_equal(table["close"], stored["close"], check_index_type=False)
