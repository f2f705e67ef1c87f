"""What markets say about each other: out-of-sample scores, Lehman's evening, and the cost.

python benchmarks/across.py ../shared/prices
"""

import sys
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from volmon import text
from volmon.analysis.across import across_markets
from volmon.analysis.daily import Analysis, analyze_market
from volmon.evaluation.across import score_across
from volmon.market.identity import Market, describe_market
from volmon.prices.checks.check import check_bars

LEAD = "sp500"
INDICES = (LEAD, "djia", "nasdaq", "ftse100", "dax", "nikkei225")
ABROAD = ("ftse100", "dax", "nikkei225")
# Rows from 1990, with the first four years only learned from.
FIRST_ROW, FIRST_SCORED = "1990-01-01", date(1994, 1, 1)

Analyses = dict[Market, Analysis]


def analyze_indices(folder: Path, first: str | None = None, last: str | None = None) -> Analyses:
    analyses = {}
    for name in INDICES:
        bars = pd.read_csv(folder / f"{name}.csv", index_col="date", parse_dates=True)
        analyses[describe_market(name, from_file=True)] = analyze_market(
            check_bars(bars[first:last])
        )
    return analyses


def print_scores(analyses: Analyses) -> None:
    scores = score_across(analyses, LEAD, FIRST_SCORED)
    gains = {gain.symbol: gain.gain for gain in scores.lead_gains}
    print("Log score gained from the lead (target: none below −0.0005)")
    for symbol, gain in gains.items():
        print(f"  {symbol:10} {gain:+.4f}")
    print(f"  {'abroad':10} {np.mean([gains[name] for name in ABROAD]):+.4f}  (target: 0.002)")

    print("Implied moves (targets: error ratio below 1, coverage 87% to 93%)")
    for name in ("hidden_days", "reopenings", "lead_hidden_days", "lead_reopenings"):
        score = getattr(scores, name)
        print(
            f"  {name.replace('_', ' '):17} {score.cases:5} cases, "
            f"error ratio {score.error_ratio:.2f}, coverage {score.coverage:.1%}"
        )

    contagion = scores.contagion
    print(
        f"Contagion: Brier {contagion.brier:.4f} against {contagion.pooled_brier:.4f} "
        f"for the pooled rate, on {contagion.trials:,} trials"
    )
    for held in contagion.reliability:
        print(f"  said {held.chance:5.1%}, saw {held.frequency:5.1%} of {held.trials:,}")


def print_lehman(analyses: Analyses) -> None:
    tokyo = across_markets(analyses, LEAD).implied("nikkei225")
    print(
        f"On {tokyo.through} Tokyo is implied at {text.move(tokyo.log_return)} "
        f"({text.move(tokyo.low)} to {text.move(tokyo.high)})"
    )


def simulated_markets(count: int, days: int = 9_000) -> Analyses:
    """Markets with a common factor and holidays of their own. Every fifth is a day late."""
    generator = np.random.default_rng(0)
    dates = pd.bdate_range(end="2024-12-31", periods=days, name="date")
    common = generator.standard_t(5, days)
    analyses = {}
    for number in range(count):
        returns = 0.006 * (common + generator.standard_t(5, days))
        bars = pd.DataFrame({"close": 100 * np.exp(returns.cumsum())}, index=dates)
        trades = generator.random(days) > 0.03
        trades[-1] = number % 5 != 0
        bars = bars[trades].reindex(columns=["open", "high", "low", "close"])
        market = Market(f"M{number}", f"Market {number}", region=("us", "eu", "jp")[number % 3])
        analyses[market] = analyze_market(check_bars(bars))
    return analyses


def print_cost(title: str, analyses: Analyses, lead: str) -> None:
    """Time every part, beyond the markets' separate analyses."""
    days = sum(len(analysis.table) for analysis in analyses.values())
    started = time.process_time()
    across = across_markets(analyses, lead)
    across.as_dict()
    for market in analyses:
        across.implied_gaps(market.symbol)
    contagion = across.contagion
    frames = (contagion.sending, contagion.catching, contagion.trials)
    print(
        f"{title}: {time.process_time() - started:.2f} s of CPU "
        f"for {days:,} bars and {len(frames[-1]):,} trials"
    )


def main(folder: Path) -> None:
    print_scores(analyze_indices(folder, first=FIRST_ROW))
    print_lehman(analyze_indices(folder, last="2008-09-15"))
    print_cost("Six indices, whole histories", analyze_indices(folder), LEAD)
    print_cost("Fifty markets, the lead late (target: 5 s)", simulated_markets(50), "M0")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/prices"))
