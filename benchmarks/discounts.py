"""The evidence for the health and regime constants: out-of-sample scores, and crises a year.

python benchmarks/discounts.py ../shared/prices
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from volmon.analysis import health, regime
from volmon.analysis.daily import Analysis, analyze_market
from volmon.bayes import Beta, chance_of_event, track_event_rate, track_proportion
from volmon.prices.checks.check import check_bars

MARKETS = ("sp500", "djia", "nasdaq", "ftse100", "dax", "nikkei225", "btcusd", "gold")
FIRST_ROW = "1990-01-01"
UNSCORED_DAYS = 250


def mean_gain(outcomes: np.ndarray, chances: np.ndarray, fixed_chance: np.ndarray | float) -> float:
    """The mean log score of the chances, less that of a chance that never learns."""
    gains = np.where(outcomes == 1, chances / fixed_chance, (1 - chances) / (1 - fixed_chance))
    return float(np.log(gains[UNSCORED_DAYS:][~np.isnan(outcomes[UNSCORED_DAYS:])]).mean())


def breach_gain(analysis: Analysis, prior_days: int, discount: float) -> float:
    breaches = analysis.table["breach"].where(analysis.table["log_score"].notna()).to_numpy(float)
    prior = Beta(prior_days * health.TAIL, prior_days * (1 - health.TAIL))
    rate = track_proportion(breaches, 1, prior, discount).mean
    return mean_gain(breaches[1:], rate[:-1], health.TAIL)


def shock_gain(analysis: Analysis, prior_days: int, discount: float) -> float:
    shocks, days = regime.daily_shocks(analysis.table), regime.SHOCK_HORIZON_DAYS
    prior = regime.shock_prior(analysis.daily_budget, prior_days)
    chance = chance_of_event(track_event_rate(shocks, prior, discount), days)
    followed = pd.Series(shocks).rolling(days).max().shift(-days).to_numpy()
    return mean_gain(followed, chance, -np.expm1(-days * prior.mean))


def print_grid(
    analyses: Iterable[Analysis],
    gain: Callable[[Analysis, int, float], float],
    priors: tuple[int, ...],
    discounts: tuple[float, ...],
) -> None:
    grid = {
        discount: [np.mean([gain(one, days, discount) for one in analyses]) for days in priors]
        for discount in discounts
    }
    table = pd.DataFrame(grid, pd.Index(priors, name="prior days")).rename_axis(columns="discount")
    print((1000 * table).round(2), end="\n\n")


def print_alerts(analyses: dict[str, Analysis]) -> None:
    def entries(inside: pd.Series) -> int:
        return int((inside.astype(int).diff() == 1).sum())

    for name, analysis in analyses.items():
        crisis = analysis.regime["regime"] == "crisis"
        years = (crisis.index[-1] - crisis.index[0]).days / 365.25
        red = analysis.health["zone"] == "red"
        print(
            f"{name:10} {entries(crisis) / years:.2f} crises a year, {crisis.mean():3.0%} of days; "
            f"entered the red zone {entries(red)} times in {years:.0f} years"
        )


def main(folder: Path) -> None:
    analyses = {}
    for name in MARKETS:
        bars = pd.read_csv(folder / f"{name}.csv", index_col="date", parse_dates=True)
        analyses[name] = analyze_market(check_bars(bars[FIRST_ROW:]))

    print("Log score gained over a fixed rate, in thousandths a day, mean of the markets\n")
    days = health.BREACH_PRIOR.successes + health.BREACH_PRIOR.failures
    print(f"A VaR breach tomorrow (in use: {days:.0f} days, {health.BREACH_DISCOUNT})")
    discounts = (0.95, 0.98, 0.99, 0.996, 0.998, 0.999, 1.0)
    print_grid(analyses.values(), breach_gain, (100, 200, 500, 1000), discounts)
    print(f"A shock in five days (in use: {regime.SHOCK_PRIOR_DAYS} days, {regime.SHOCK_DISCOUNT})")
    discounts = (0.7, 0.8, 0.9, 0.94, 0.97, 0.99, 1.0)
    print_grid(analyses.values(), shock_gain, (10, 25, 50, 100, 250), discounts)
    print_alerts(analyses)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/prices"))
