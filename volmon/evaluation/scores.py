"""Proper scores of daily forecasts, and tests of whether one model's are really better."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from arch.bootstrap import MCS
from arch.covariance.kernel import Bartlett
from scipy import special

from volmon.arrays import Array
from volmon.evaluation.coverage import SIGNIFICANCE

CONFIDENCE_SET_SIZE = 0.1
FEWEST_DAYS_TO_COMPARE = 60
SCORES = ("log_score", "qlike", "quantile_loss")


@dataclass(frozen=True)
class Advantage:
    """How much better one model scores than another, a day; negative if it is worse.

    Reports and results.json call it a lead; in the code that word is the lead market's.
    The error and the two-sided p-value are None when there is too little to test.
    """

    mean: float
    standard_error: float | None = None
    p_value: float | None = None

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANCE


def daily_losses(returns: Array, forecasts: pd.DataFrame) -> dict[str, Array]:
    """Each of SCORES as a loss, lower being better. A model without a density has no log score."""
    variance = forecasts["forecast_volatility"].to_numpy() ** 2
    margin = returns + forecasts["value_at_risk_99"].to_numpy()
    losses = {
        "log_score": -forecasts["log_score"].to_numpy(),
        # This form of QLIKE stays finite on a day without a move.
        "qlike": np.log(variance) + returns**2 / variance,
        "quantile_loss": margin * (0.01 - (margin < 0)),
    }
    return {score: loss for score, loss in losses.items() if np.isfinite(loss).all()}


def diebold_mariano(daily_advantages: Array) -> Advantage:
    """Test that the mean advantage is zero, with a Newey–West error over n^(1/3) lags."""
    days, mean = len(daily_advantages), float(daily_advantages.mean())
    if days < FEWEST_DAYS_TO_COMPARE or np.ptp(daily_advantages) == 0:
        return Advantage(mean)
    long_run = Bartlett(daily_advantages, bandwidth=round(days ** (1 / 3))).cov.long_run
    error = float(np.sqrt(np.asarray(long_run).item() / days))
    return Advantage(mean, error, float(2 * special.stdtr(days - 1, -abs(mean) / error)))


def confidence_set(losses: Mapping[str, Array]) -> dict[str, float]:
    """Each model's p-value for being among the best; empty when there is too little to test."""
    table = np.column_stack(list(losses.values()))
    # arch refuses identical columns, which arise when RiskMetrics stands in for a peer throughout.
    twins = [next(i for i, other in enumerate(table.T) if (other == own).all()) for own in table.T]
    distinct = sorted(set(twins))
    if len(table) < FEWEST_DAYS_TO_COMPARE or len(distinct) < 2:
        return {}
    test = MCS(table[:, distinct], CONFIDENCE_SET_SIZE, seed=0)
    test.compute()
    p_values = test.pvalues["Pvalue"]
    return {
        name: float(p_values.loc[distinct.index(twin)])
        for name, twin in zip(losses, twins, strict=True)
    }
