"""The default model's accuracy on the reference prices, beside arch's models on the same days.

    python benchmarks/accuracy.py ../shared/prices

Rows start in 1990, and the first 1,000 returns are not scored. The best peer is chosen with
hindsight for each market, among GARCH-t and the skew-t GJR, TARCH and EGARCH.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from volmon.analysis.daily import MarketAnalysis, analyze_market
from volmon.evaluation.comparison import CLOSE_ONLY_GARCH
from volmon.evaluation.detection import score_detection
from volmon.evaluation.peers import FIRST_SCORED, peer_forecasts
from volmon.market.catalogue import load_catalogue
from volmon.market.checks import check_bars

REGIONS = {
    "sp500": "us",
    "djia": "us",
    "ftse100": "uk",
    "nasdaq": "us",
    "nikkei225": "jp",
    "dax": "eu",
}
INDICES = list(REGIONS)
FOLLOWERS = ["nikkei225", "ftse100", "dax"]


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv", index_col="date", parse_dates=True).loc["1990":]


def with_returns(analysis: MarketAnalysis) -> pd.DataFrame:
    return analysis.table.dropna(subset="log_return")


def scored(analysis: MarketAnalysis) -> pd.DataFrame:
    return with_returns(analysis).iloc[FIRST_SCORED:]


def score_market(bars: pd.DataFrame, lead: MarketAnalysis) -> dict[str, float]:
    checked = check_bars(bars)
    days = scored(analyze_market(checked))
    peers = peer_forecasts(checked.frame, [*CLOSE_ONLY_GARCH, "range_tarch"])
    peer_scores = {name: peer.table["log_score"].mean() for name, peer in peers.items()}
    best_peer = max(peer_scores[name] for name in CLOSE_ONLY_GARCH)
    own = days["log_score"].mean()
    from_closes = scored(analyze_market(check_bars(bars[["close"]])))
    return {
        "log score": own,
        "best peer": best_peer,
        "ahead by": own - best_peer,
        "closes only": from_closes["log_score"].reindex(days.index).mean() - best_peer,
        "over range TARCH": own - peer_scores["range_tarch"],
        "lead adds": scored(analyze_market(checked, lead=lead))["log_score"].mean() - own,
        "beyond VaR %": 100 * (-days["log_return"] > days["value_at_risk_99"]).mean(),
        "above 99th %": 100 * (days["pit"] > 0.99).mean(),
    }


def interval_coverage(sp500: MarketAnalysis, realized_variance: pd.Series) -> float:
    """Realized variance misses the night, so it is scaled to the mean squared daily return."""
    evening_before = sp500.table.shift().reindex(realized_variance.index).dropna(subset="close")
    realized_variance = realized_variance[evening_before.index]
    night = (sp500.table["log_return"][evening_before.index] ** 2).mean() / realized_variance.mean()
    realized = np.sqrt(252 * night * realized_variance)
    interval = (evening_before[f"annualized_volatility_{end}"] for end in ("low", "high"))
    return float(realized.between(*interval).mean())


def events_caught(analyses: dict[str, MarketAnalysis]) -> tuple[int, int, list[float]]:
    """Events caught and events in all, once for each index, and each index's alerts a year."""
    caught, events, rates = 0, 0, []
    for name, region in REGIONS.items():
        days = with_returns(analyses[name])
        relevant = [event for event in load_catalogue().events if event.concerns(region)]
        is_shock = (days["shock"] != "").to_numpy()
        detection = score_detection(days["log_return"], is_shock, FIRST_SCORED, relevant, 252)
        caught += len(detection.rules["volmon"].caught)
        events += len(detection.events)
        rates.append(detection.rules["volmon"].alerts_per_year)
    return caught, events, rates


def alerts_per_calendar_year(analysis: MarketAnalysis) -> float:
    days = analysis.table.index
    return len(analysis.shocks) / ((days[-1] - days[0]).days / 365.25)


def main(folder: Path) -> None:
    bars = {name: read(folder, name) for name in [*INDICES, "btcusd", "gold", "eurusd"]}
    analyses = {name: analyze_market(check_bars(each)) for name, each in bars.items()}
    # EURUSD's closes lag its range by a day, which would flatter any model that sees the range.
    markets = [name for name in bars if name != "eurusd"]
    scores = pd.DataFrame({name: score_market(bars[name], analyses["sp500"]) for name in markets}).T
    print(scores.round(4).to_string(), end="\n\n")

    indices, breaches = scores.loc[INDICES].mean(), scores["beyond VaR %"]
    realized_variance = read(folder, "sp500_realized_variance")["rv5"]
    caught, events, rates = events_caught(analyses)
    figures = {
        "Mean lead over the best peer, six indices": f"{indices['ahead by']:.4f}",
        "Ahead of the best peer": f"{(scores['ahead by'] > 0).sum()} of {len(scores)} markets",
        "The same lead from closes alone": f"{indices['closes only']:.4f}",
        "Mean lead over a TARCH that sees the range": f"{indices['over range TARCH']:.4f}",
        "Days beyond 99% VaR": (
            f"{indices['beyond VaR %']:.2f}% on six indices, {breaches.mean():.2f}% on all; "
            f"{breaches.min():.2f}% to {breaches.max():.2f}%"
        ),
        "Days above the 99th percentile, six indices": f"{indices['above 99th %']:.2f}%",
        "S&P realized volatility in the 90% interval": (
            f"{interval_coverage(analyses['sp500'], realized_variance):.1%}"
        ),
        "Events caught": (
            f"{caught / events:.1%} ({caught} of {events}), at {np.mean(rates):.2f} alerts a year; "
            f"at most {max(rates):.2f}"
        ),
        "Alerts a calendar year": ", ".join(
            f"{name} {alerts_per_calendar_year(analyses[name]):.1f}"
            for name in ("btcusd", "gold", "eurusd")
        ),
        "The S&P 500 as lead adds": (
            f"{scores.loc[FOLLOWERS, 'lead adds'].mean():.4f} on {', '.join(FOLLOWERS)}; "
            f"at worst {scores['lead adds'].drop('sp500').min():+.5f}"
        ),
    }
    for label, figure in figures.items():
        print(f"{label:<45}{figure}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/prices"))
