from importlib import import_module

import numpy as np
import pytest

from volmon.errors import InputError
from volmon.market.calendars import get_calendar
from volmon.prices.checks.check import check_bars
from volmon.sources.samples import SAMPLES, read_sample


@pytest.mark.parametrize("symbol", SAMPLES)
def test_a_sample_is_what_arch_itself_loads(symbol):
    expected = import_module(symbol.replace("sample:", "arch.data.")).load()

    bars = read_sample(symbol)

    assert list(bars.index) == list(expected.index)
    np.testing.assert_allclose(bars, expected[["Open", "High", "Low", "Adj Close"]])
    assert check_bars(bars, get_calendar("XNYS")).summary == ""


def test_an_unknown_sample_names_the_nearest():
    with pytest.raises(InputError, match="did you mean sample:sp500"):
        read_sample("sample:sp50")
