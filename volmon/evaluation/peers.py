"""The models that volmon is measured against, each forecasting a day from earlier days only."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import ndimage, stats

from volmon.arrays import Array
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.predictive import Distribution
from volmon.evaluation.garch import Fit, Fitter, ReturnHistory, fit_arch, fit_range_tarch

FIRST_SCORED = 1000  # returns that come before the first scored day
SHORTEST_SAMPLE = 250
LONGEST_SAMPLE = 2500
REFIT_EVERY = 252
RISKMETRICS_DISCOUNT = 0.94  # as published, whatever volmon's own default
FORECAST_COLUMNS = [
    "forecast_volatility",
    "log_score",
    "value_at_risk_99",
    "value_at_risk_975",
    "expected_shortfall_975",
]

FITTED_PEERS: Mapping[str, Fitter] = {
    "garch_t": partial(fit_arch, asymmetric=False, errors="t"),
    "gjr": fit_arch,
    "tarch": partial(fit_arch, power=1.0),
    "egarch": partial(fit_arch, process="egarch"),
    "range_tarch": fit_range_tarch,
}
PEERS = ("historical", "riskmetrics", *FITTED_PEERS)

_RISKMETRICS_SEED_DAYS = 20
LOWEST_VOLATILITY = 1e-6  # keeps scores finite after a run of unchanged closes
_DIVERGED_RATIO = 5


@dataclass(frozen=True)
class Forecasts:
    """One model's forecasts: `table` has FORECAST_COLUMNS, under the day that each is for."""

    table: pd.DataFrame
    fits: int = 0
    failed_fits: int = 0  # did not converge, or diverged later; earlier parameters stood in
    fitted: Sequence[Fit | None] = ()  # each day's; None where RiskMetrics stood in

    def mean_variance(self, days: int) -> Array:
        """What a fitted peer expects on average over so many days, starting with each."""
        dynamics = [(fit.floor, fit.persistence) if fit else (0.0, 1.0) for fit in self.fitted]
        floor, persistence = np.transpose(dynamics)
        variances = [self.table["forecast_volatility"].to_numpy() ** 2]
        while len(variances) < days:
            variances.append(floor + persistence * variances[-1])
        return np.asarray(np.mean(variances, axis=0))


def tabulate(forecasts: Distribution, returns: "pd.Series[float]") -> pd.DataFrame:
    """Only the columns that are scored: a whole daily table takes several times as long."""
    columns = [
        forecasts.volatility,
        forecasts.log_density(np.asarray(returns, dtype=np.float64)),
        forecasts.value_at_risk(0.99),
        forecasts.value_at_risk(0.975),
        forecasts.expected_shortfall(0.975),
    ]
    return pd.DataFrame(np.column_stack(columns), returns.index, FORECAST_COLUMNS)


def peer_forecasts(
    bars: pd.DataFrame,
    names: Iterable[str] = PEERS,
    first: int = FIRST_SCORED,
    stop: int | None = None,
) -> dict[str, Forecasts]:
    """Forecasts of the returns numbered `first` up to `stop`, in the frame of some checked bars.

    A day's forecast is the same whatever window is asked for. All peers but RiskMetrics need
    `first` to be at least SHORTEST_SAMPLE.
    """
    bars = bars[bars["log_return"].notna()].iloc[:stop]
    ranges = (bars["up"] - bars["down"]).where(bars["has_range"])
    # Like volmon, the peers are told when a return covers several days.
    widening = np.sqrt(bars["days_spanned"].to_numpy())
    history = ReturnHistory(bars["log_return"].to_numpy() / widening, ranges.to_numpy() / widening)

    def forecast(name: str) -> Forecasts:
        fits = failed_fits = 0
        fitted: Sequence[Fit | None] = ()
        if name == "historical":
            rows = _historical_simulation(history.returns, first)
        elif name == "riskmetrics":
            rows = _riskmetrics(history.returns)[first:]
        else:
            rows, fits, failed_fits, fitted = _walk_forward(FITTED_PEERS[name], history, first)
        table = pd.DataFrame(rows * widening[first:, None], bars.index[first:], FORECAST_COLUMNS)
        table["log_score"] = rows[:, FORECAST_COLUMNS.index("log_score")] - np.log(widening[first:])
        return Forecasts(table, fits, failed_fits, fitted)

    return {name: forecast(name) for name in names}


def dated_tarch(bars: pd.DataFrame, extra_variance: Array, first: int = FIRST_SCORED) -> Forecasts:
    """A TARCH that is told of announcements as volmon is: as days that are so much longer."""
    told = bars.assign(days_spanned=bars["days_spanned"] + extra_variance)
    return peer_forecasts(told, ["tarch"], first)["tarch"]


def riskmetrics_volatility(returns: Array) -> Array:
    """Each day's forecast, seeded by the first 20 returns: those days are in sample."""
    squares = returns**2
    seed = squares[:_RISKMETRICS_SEED_DAYS].mean()
    pushes = np.concatenate([[seed], (1 - RISKMETRICS_DISCOUNT) * squares[:-1]])
    return np.sqrt(discounted_sum(pushes, RISKMETRICS_DISCOUNT)).clip(min=LOWEST_VOLATILITY)


def refits(first: int, stop: int) -> list[tuple[int, int]]:
    """For each fit that these returns need, the first that it forecasts and one past its last."""
    origins = _refit_origins(stop)
    return [span for span in zip(origins, [*origins[1:], stop], strict=True) if span[1] > first]


def tarch_volatility(history: ReturnHistory, origin: int) -> tuple[Array, bool]:
    """Every day's, by one fit on the days before `origin`, and whether RiskMetrics stood in."""
    recent = riskmetrics_volatility(history.returns)
    fit = _sound_fit(FITTED_PEERS["tarch"], history, origin) if origin >= SHORTEST_SAMPLE else None
    if fit is None:
        return recent, True
    volatility = fit.volatility(history)
    plausible = _is_plausible(volatility, recent, recent, np.abs(history.returns[:origin]).mean())
    return np.where(plausible, volatility, recent), not plausible[origin:].all()


def _riskmetrics(returns: Array) -> Array:
    volatility = riskmetrics_volatility(returns)
    z_99, z_975 = stats.norm.ppf(0.99), stats.norm.ppf(0.975)
    return np.column_stack(
        [
            volatility,
            stats.norm.logpdf(returns, scale=volatility),
            z_99 * volatility,
            z_975 * volatility,
            stats.norm.pdf(z_975) / 0.025 * volatility,
        ]
    )


def _historical_simulation(returns: Array, first: int) -> Array:
    """The last 250 returns as tomorrow's distribution. It has no density, so no log score."""
    past = returns[first - SHORTEST_SAMPLE : -1]
    volatility = pd.Series(past).rolling(SHORTEST_SAMPLE).std().to_numpy()[SHORTEST_SAMPLE - 1 :]
    tail_days = 0.025 * SHORTEST_SAMPLE
    ranks = np.arange(int(tail_days) + 1)
    # The filter centres its windows, so the first whole one is half a sample in.
    centred = [ndimage.rank_filter(past, int(rank), SHORTEST_SAMPLE) for rank in ranks]
    worst = np.column_stack(centred)[SHORTEST_SAMPLE // 2 :][: len(volatility)]

    def quantile(tail: float) -> Array:
        # The k-th worst of n returns is undercut with probability k / (n + 1).
        weights = (1 - np.abs(ranks + 1 - tail * (SHORTEST_SAMPLE + 1))).clip(min=0)
        return np.asarray(worst @ weights)

    return np.column_stack(
        [
            volatility.clip(min=LOWEST_VOLATILITY),
            np.full(len(worst), np.nan),
            -quantile(0.01),
            -quantile(0.025),
            -worst @ (tail_days - ranks).clip(0, 1) / tail_days,
        ]
    )


def _walk_forward(
    fitter: Fitter, history: ReturnHistory, first: int
) -> tuple[Array, int, int, Sequence[Fit | None]]:
    """Forecast rows from `first` on, the number of fits and of failed ones, and each day's fit.

    Each day takes the latest fit that converged and whose forecast for that day is plausible.
    RiskMetrics stands in where there is none.
    """
    stop = len(history.returns)
    rows = _riskmetrics(history.returns)
    # Ranges set the ceiling, or a peer that rightly reacts to a wide one would count as diverged.
    by_closes = riskmetrics_volatility(history.returns)
    by_ranges = riskmetrics_volatility(np.fmax(np.abs(history.returns), history.ranges))
    origins = _refit_origins(stop)
    fit_at: Callable[[int], Fit | None] = cache(partial(_sound_fit, fitter, history))
    fits = failed_fits = 0
    fitted = np.full(stop, None)
    for origin, end in refits(first, stop):
        fits += 1
        start = max(0, origin - LONGEST_SAMPLE)
        usual = np.abs(history.returns[start:origin]).mean()
        waiting = np.arange(max(origin, first), end)
        for fit in _latest_first(fit_at, origins[: origins.index(origin) + 1]):
            volatility = fit.volatility(history[start:end])[waiting - start]
            plausible = _is_plausible(volatility, by_closes[waiting], by_ranges[waiting], usual)
            days = waiting[plausible]
            if len(days):
                rows[days] = _fitted_rows(fit, history.returns[days], volatility[plausible])
                fitted[days] = fit
            waiting = waiting[~plausible]
            if not len(waiting):
                failed_fits += fit is not fit_at(origin)
                break
        else:
            failed_fits += 1
    return rows[first:], fits, failed_fits, fitted[first:].tolist()


def _refit_origins(stop: int) -> list[int]:
    """The first return forecast by each fit. One is FIRST_SCORED, whatever the window."""
    yearly = range(FIRST_SCORED % REFIT_EVERY, stop, REFIT_EVERY)
    return [SHORTEST_SAMPLE, *(origin for origin in yearly if origin > SHORTEST_SAMPLE)]


def _latest_first(fit_at: Callable[[int], Fit | None], origins: list[int]) -> Iterator[Fit]:
    return (fit for origin in reversed(origins) if (fit := fit_at(origin)) is not None)


def _sound_fit(fitter: Fitter, history: ReturnHistory, origin: int) -> Fit | None:
    sample = history[max(0, origin - LONGEST_SAMPLE) : origin]
    spread = sample.returns.std()
    fit = fitter(sample) if spread > LOWEST_VOLATILITY else None
    if fit is None:
        return None
    # The optimiser can report success far from an optimum. Every peer comes close to containing
    # the normal of constant variance, so a true optimum cannot be clearly worse than that.
    constant = stats.norm.logpdf(sample.returns, sample.returns.mean(), spread).mean()
    achieved = fit.log_density(sample.returns, fit.volatility(sample)).mean()
    return fit if achieved > constant - 0.01 else None


def _is_plausible(
    volatility: Array, by_closes: Array, by_ranges: Array, usual: float
) -> np.ndarray:
    """Judged by recent and usual volatility, both known the evening before."""
    low, high = np.minimum(by_closes, usual), np.maximum(by_ranges, usual)
    return (volatility > low / _DIVERGED_RATIO) & (volatility < high * _DIVERGED_RATIO)


def _fitted_rows(fit: Fit, returns: Array, volatility: Array) -> Array:
    return np.column_stack(
        [
            volatility,
            fit.log_density(returns, volatility),
            fit.value_at_risk(volatility, 0.99),
            fit.value_at_risk(volatility, 0.975),
            fit.expected_shortfall(volatility, 0.975),
        ]
    )
