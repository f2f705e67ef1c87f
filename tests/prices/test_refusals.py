"""Series that are refused because their returns would mean nothing."""

import numpy as np
import pytest

from tests.support.prices import random_bars, shared_bars, shared_path
from volmon.errors import InputError
from volmon.prices.checks.check import check_bars

REPORTED = "price-files/reported"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("adjusted_by_subtraction", ["adjusted by subtraction", "--kind rate"]),
        ("yield_near_zero", ["--kind rate", "kind: rate"]),
        ("pegged_rate", ["the close never changes in 40 rows"]),
    ],
)
def test_the_refusal_names_the_cause(desk, name, words):
    result = desk.volmon("analyze", shared_path(f"{REPORTED}/{name}.csv"))

    assert result.status == 2
    assert all(each in " ".join(result.err.split()) for each in words)


@pytest.mark.parametrize("kind", ["rate", "price"])
def test_a_stated_kind_is_believed(desk, kind):
    result = desk.volmon("check", shared_path(f"{REPORTED}/yield_near_zero.csv"), "--kind", kind)

    assert result.status == 0
    assert "last 0.009" in result.out


def test_a_yield_that_has_been_below_zero_is_refused():
    with pytest.raises(InputError, match="--kind rate"):
        check_bars(shared_bars("yields/de10y"))


def test_a_share_that_collapses_to_pennies_is_still_a_price():
    fall = np.concatenate([np.zeros(400), np.linspace(0, -5, 30), np.full(70, -5)])
    bars = random_bars(500, volatility=0.04).mul(0.08 * np.exp(fall), axis="index")

    assert len(check_bars(bars).frame) == 500
