"""One maximum-likelihood fit of a GARCH peer, and its forecasts with the parameters frozen."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from arch import arch_model
from arch.univariate import Distribution, SkewStudent
from scipy import optimize

from volmon.arrays import Array
from volmon.bayes.discounting import discounted_sum

# arch derives its variance bounds from all the returns it is given, later ones included. These
# are fixed, and in units of the sample's variance.
_VARIANCE_BOUNDS = (1e-8, 1e8)
_LOWEST_RANGE_VOLATILITY = 0.05  # of the sample's standard deviation


@dataclass(frozen=True)
class ReturnHistory:
    """Log returns without gaps, and each day's true range (NaN on a day without one)."""

    returns: Array
    ranges: Array

    def __getitem__(self, days: slice) -> "ReturnHistory":
        return ReturnHistory(self.returns[days], self.ranges[days])


@dataclass(frozen=True)
class Fit:
    """A day's return is `mean` plus its volatility times a draw from `errors`."""

    mean: float
    volatility: Callable[[ReturnHistory], Array]  # for each day, from the days before it
    errors: Distribution  # of unit variance
    shape: Array  # the parameters of `errors`
    # The variance expected a day later is floor + persistence × today's. Set for GARCH and GJR.
    floor: float = 0.0
    persistence: float = 1.0

    def log_density(self, returns: Array, volatility: Array) -> Array:
        residuals = returns - self.mean
        scores = self.errors.loglikelihood(self.shape, residuals, volatility**2, individual=True)
        return np.asarray(scores)

    def value_at_risk(self, volatility: Array, level: float) -> Array:
        return -(self.mean + volatility * self._quantile(1 - level))

    def expected_shortfall(self, volatility: Array, level: float) -> Array:
        tail_sum = self.errors.partial_moment(1, self._quantile(1 - level), self.shape)
        return -(self.mean + volatility * tail_sum / (1 - level))

    def _quantile(self, probability: float) -> float:
        return float(np.ravel(self.errors.ppf([probability], self.shape))[0])


Fitter = Callable[[ReturnHistory], Fit | None]


def fit_arch(
    sample: ReturnHistory,
    *,
    process: Literal["garch", "egarch"] = "garch",
    asymmetric: bool = True,
    power: float = 2.0,
    errors: Literal["t", "skewt"] = "skewt",
) -> Fit | None:
    """One of arch's first-order models with a constant mean. None if it does not converge."""
    # The optimiser needs returns of about unit size.
    unit = float(sample.returns.std())
    model = arch_model(
        sample.returns / unit,
        vol=process,
        o=int(asymmetric),
        power=power,
        dist=errors,
        rescale=False,
    )
    with warnings.catch_warnings():
        # The optimiser overflows on its way to a failure, which is counted instead.
        warnings.simplefilter("ignore")
        result = model.fit(disp="off", show_warning=False)
    if result.convergence_flag != 0:
        return None
    (mean,), dynamics, shape = np.split(
        result.params.to_numpy(), [1, -model.distribution.num_params]
    )

    def volatility(history: ReturnHistory) -> Array:
        residuals = history.returns / unit - mean
        start = model.volatility.backcast(residuals)
        bounds = np.tile(_VARIANCE_BOUNDS, (len(residuals), 1))
        variance = np.empty_like(residuals)
        model.volatility.compute_variance(dynamics, residuals, variance, start, bounds)
        return np.asarray(unit * np.sqrt(variance))

    fit = Fit(unit * mean, volatility, model.distribution, shape)
    if process != "garch" or power != 2:
        return fit
    floor, on_size, *on_fall, memory = dynamics
    in_falls = model.distribution.partial_moment(2, 0.0, shape)  # their share of the variance
    persistence = on_size + sum(on_fall) * in_falls + memory
    return replace(fit, floor=unit**2 * floor, persistence=persistence)


def fit_range_tarch(sample: ReturnHistory) -> Fit | None:
    """A skew-t TARCH that also sees the range, which arch lacks. None if it does not converge.

        σ' = floor + on_rise·max(r, 0) + on_fall·max(−r, 0) + on_size·size + memory·σ

    `size` is the true range rescaled to the mean absolute return, or |r| on a day without one.
    """
    unit = float(sample.returns.std())
    has_range = ~np.isnan(sample.ranges)
    per_range = (
        np.abs(sample.returns[has_range]).sum() / sample.ranges[has_range].sum()
        if has_range.any()
        else np.nan
    )
    errors = SkewStudent()

    def evidence(history: ReturnHistory) -> Array:
        returns, sizes = history.returns, per_range * history.ranges
        sizes = np.where(np.isnan(sizes), np.abs(returns), sizes)
        return np.stack([returns.clip(min=0), -returns.clip(max=0), sizes]) / unit

    def standard_volatility(dynamics: Array, news: Array) -> Array:
        floor, memory = dynamics[0], dynamics[-1]
        pushes = np.concatenate([[1.0], floor + dynamics[1:-1] @ news[:, :-1]])
        return discounted_sum(pushes, memory).clip(min=_LOWEST_RANGE_VOLATILITY)

    returns, news = sample.returns / unit, evidence(sample)

    def loss(parameters: Array) -> float:
        variance = standard_volatility(parameters[1:-2], news) ** 2
        return -float(errors.loglikelihood(parameters[-2:], returns - parameters[0], variance))

    starts_and_bounds = {
        "mean": (0.0, (-1, 1)),
        "floor": (0.03, (0, 1)),
        "on_rise": (0.0, (-1, 1)),
        "on_fall": (0.05, (-1, 1)),
        "on_size": (0.1, (0, 2)),
        "memory": (0.87, (0, 0.999)),
        "degrees_of_freedom": (8.0, (2.05, 300)),
        "skew": (0.0, (-0.95, 0.95)),
    }
    start, bounds = zip(*starts_and_bounds.values(), strict=True)
    result = optimize.minimize(loss, np.array(start), method="SLSQP", bounds=bounds)
    if not result.success:
        return None
    best = result.x

    def volatility(history: ReturnHistory) -> Array:
        return unit * standard_volatility(best[1:-2], evidence(history))

    return Fit(unit * best[0], volatility, errors, best[-2:])
