"""The default model's accuracy on the reference prices, beside arch's models on the same days.

    python benchmarks/accuracy.py ../shared/prices

Rows start in 1990, and the first 1,000 returns are not scored. The best peer is chosen with
hindsight for each market, among GARCH-t and the skew-t GJR, TARCH and EGARCH. Funds and
shares face TARCH alone. Events count from the 251st return, as in a backtest.
Pairs of percentages are the lower and the upper tail.
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from speed import race_gjr

import volmon
from volmon.analysis.daily import Analysis, analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.analysis.simulation import RISK_DAYS, simulate, ten_day_value_at_risk
from volmon.evaluation.comparison import CLOSE_ONLY_GARCH
from volmon.evaluation.coverage import judge_expected_shortfall
from volmon.evaluation.detection import score_detection
from volmon.evaluation.peers import FIRST_SCORED, SHORTEST_SAMPLE, dated_tarch, peer_forecasts
from volmon.evaluation.tails import day_kinds
from volmon.market.announcements import schedule_for
from volmon.market.catalogue import load_catalogue
from volmon.market.identity import describe_market
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import CheckedBars
from volmon.prices.checks.check import check_bars
from volmon.sources.options import ReadOptions
from volmon.workflows.diary import Diary
from volmon.workflows.loading import load_series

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
# The mean log scores of volmon 0.1.0, on the same days.
RELEASED = {
    "sp500": 3.3221,
    "djia": 3.3237,
    "ftse100": 3.3267,
    "nasdaq": 3.0547,
    "nikkei225": 2.9738,
    "dax": 3.0773,
    "btcusd": 2.0534,
    "gold": 3.1923,
}
SHARES = ["aapl", "amzn", "ba", "cat", "intc", "jnj", "jpm", "msft", "nflx", "pg", "wmt", "xom"]
BONDS = ["us10y", "tip", "lqd", "tlt", "hyg"]
# Those of commit def4d70, which knew of no announcements.
BEFORE_ANNOUNCEMENTS = {
    "aapl": 2.60543,
    "amzn": 2.51567,
    "ba": 2.68083,
    "cat": 2.66246,
    "intc": 2.69765,
    "jnj": 3.30472,
    "jpm": 2.76451,
    "msft": 2.87075,
    "nflx": 2.22236,
    "pg": 3.24833,
    "wmt": 3.12759,
    "xom": 2.91401,
    "us10y": 1.55979,
    "tip": 4.30067,
    "lqd": 4.13643,
    "tlt": 3.34743,
    "hyg": 4.24413,
    "sp500": 3.32424,
    "djia": 3.3258,
    "ftse100": 3.32831,
    "nasdaq": 3.05701,
    "nikkei225": 2.98083,
    "dax": 3.07952,
}
BOOK = {"aapl": 1e6, "amzn": 1e6, "intc": -1e6, "msft": -1e6}
START = date(1990, 1, 1)
CRISIS_CLOSES = ["2008-10-09", "2008-11-20", "2020-03-12", "2025-04-09"]
Analyses = dict[str, Analysis]


def read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv", index_col="date", parse_dates=True).loc["1990":]


def with_returns(analysis: Analysis) -> pd.DataFrame:
    return analysis.table.dropna(subset="log_return")


def scored(analysis: Analysis) -> pd.DataFrame:
    return with_returns(analysis).iloc[FIRST_SCORED:]


def on_its_hours(bars: pd.DataFrame, name: str) -> CheckedBars:
    return replace(check_bars(bars), schedule=schedule_for(describe_market(name, from_file=True)))


def score_market(name: str, bars: pd.DataFrame, lead: Analysis) -> dict[str, float]:
    checked = on_its_hours(bars, name)
    days = scored(analyze_market(checked))
    peers = peer_forecasts(checked.frame, [*CLOSE_ONLY_GARCH, "range_tarch"])
    peer_scores = {name: peer.table["log_score"].mean() for name, peer in peers.items()}
    own = days["log_score"].mean()
    best = peers[max(CLOSE_ONLY_GARCH, key=peer_scores.__getitem__)].table["log_score"]
    first_half, second_half = map(np.mean, np.array_split((days["log_score"] - best).to_numpy(), 2))
    best_peer = best.mean()
    from_closes = scored(analyze_market(on_its_hours(bars[["close"]], name)))
    return {
        "log score": own,
        "best peer": best_peer,
        "ahead by": own - best_peer,
        "first half": first_half,
        "second half": second_half,
        "closes only": from_closes["log_score"].reindex(days.index).mean() - best_peer,
        "over range TARCH": own - peer_scores["range_tarch"],
        "lead adds": scored(analyze_market(checked, lead=lead))["log_score"].mean() - own,
        "beyond VaR %": 100 * (-days["log_return"] > days["value_at_risk_99"]).mean(),
        "above 99th %": 100 * (days["pit"] > 0.99).mean(),
    }


def interval_coverage(sp500: Analysis, realized_variance: pd.Series) -> float:
    """Realized variance misses the night, so it is scaled to the mean squared daily return."""
    evening_before = sp500.table.shift().reindex(realized_variance.index).dropna(subset="close")
    realized_variance = realized_variance[evening_before.index]
    night = (sp500.table["log_return"][evening_before.index] ** 2).mean() / realized_variance.mean()
    realized = np.sqrt(252 * night * realized_variance)
    interval = (evening_before[f"annualized_volatility_{end}"] for end in ("low", "high"))
    return float(realized.between(*interval).mean())


def events_caught(analyses: Analyses) -> tuple[int, int, list[float]]:
    """Events caught and events in all, once for each index, and each index's alerts a year."""
    caught, events, rates = 0, 0, []
    for name, region in REGIONS.items():
        days = with_returns(analyses[name])
        relevant = [event for event in load_catalogue().events if event.concerns(region)]
        is_shock = (days["shock"] != "").to_numpy()
        detection = score_detection(days["log_return"], is_shock, SHORTEST_SAMPLE, relevant, 252)
        caught += len(detection.rules["volmon"].caught)
        events += len(detection.events)
        rates.append(detection.rules["volmon"].alerts_per_year)
    return caught, events, rates


def alerts_per_calendar_year(analysis: Analysis) -> float:
    days = analysis.table.index
    return len(analysis.shocks) / ((days[-1] - days[0]).days / 365.25)


def tails(days: pd.DataFrame, tail: float = 0.01) -> str:
    below, above = (days["pit"] < tail).mean(), (days["pit"] > 1 - tail).mean()
    return f"{below:.2%} and {above:.2%} of {len(days):,} days"


def shocks_a_year(days: pd.DataFrame) -> str:
    return f"{(days['shock'] != '').mean() * 252:.1f} shocks a year"


def pooled(analyses: Iterable[Analysis]) -> pd.DataFrame:
    return pd.concat(scored(analysis).join(day_kinds(analysis)) for analysis in analyses)


def ten_day_breaches(analyses: Iterable[Analysis]) -> str:
    breached = []
    for analysis in analyses:
        rows = analysis.table.index.get_indexer(scored(analysis).index)
        windows = rows[: len(rows) // RISK_DAYS * RISK_DAYS].reshape(-1, RISK_DAYS)
        losses = -analysis.table["log_return"].to_numpy()[windows].sum(axis=1)
        breached += list(losses > ten_day_value_at_risk(analysis, windows[:, 0]))
    return f"{np.mean(breached):.2%} ({sum(breached)} of {len(breached):,} windows)"


def shortfall_test(analysis: Analysis) -> str:
    days = scored(analysis)
    forecasts = analysis.forecasts[analysis.table.index.get_indexer(days.index)]
    risk = forecasts.value_at_risk(0.975), forecasts.expected_shortfall(0.975)
    test = judge_expected_shortfall(days["log_return"].to_numpy(), *risk)
    assert test is not None
    return f"{test.z2:+.2f} {'FAILS' if test.understated else 'passes'}"


def breaches_after_broken_pegs() -> str:
    """Four years at 0.002% a day, a fall of 15%, and then 1% a day."""
    counts = []
    for noise in np.random.default_rng(0).normal(size=(200, 1_020)):
        close = np.exp(np.cumsum([*2e-5 * noise[:1_000], -0.15, *0.01 * noise[1_000:]]))
        bars = pd.DataFrame({"close": close}, pd.bdate_range("2001", periods=len(close)))
        counts.append(analyze_market(check_bars(bars)).table["breach"].iloc[-20:].sum())
    return f"{np.mean(counts):.1f} on average, at most {max(counts)}, in {len(counts)} simulations"


def crises(analyses: Iterable[Analysis]) -> str:
    tables = [analysis.table for analysis in analyses]
    shares = [(table["regime"] == "crisis").mean() for table in tables]
    lowest = min(
        table["annualized_volatility"][table["regime"] == "crisis"].min() for table in tables
    )
    return f"{np.mean(shares):.1%}, at most {max(shares):.1%}; never under {lowest:.0%} volatility"


def lead_over_tarch(analysis: Analysis) -> float:
    tarch = peer_forecasts(analysis.bars.frame, ["tarch"])["tarch"].table
    return float((analysis.table["log_score"] - tarch["log_score"]).mean())


def other_kinds(folder: Path, indices: Analyses) -> dict[str, str]:
    """The figures by kind of day and kind of series."""

    def analyzed(pattern: str, kind: SeriesKind = SeriesKind.PRICE) -> Analyses:
        return {
            path.stem: analyze_market(check_bars(read(path.parent, path.stem), kind=kind))
            for path in sorted(folder.glob(f"{pattern}.csv"))
        }

    funds, shares = analyzed("funds/*"), analyzed("stocks/*")
    groups = {"indices": indices, "funds": funds, "shares": shares}
    days = {name: pooled(group.values()) for name, group in groups.items()}
    days["all three"] = pd.concat(days.values())
    holidays = days["indices"].query("after_holiday")
    leads = pd.Series({name: lead_over_tarch(each) for name, each in (funds | shares).items()})

    sp500 = indices["sp500"]
    evening = [check_bars(read(folder, name)[:"2020-02-27"]) for name in ("gold", "sp500")]
    gold = analyze_market(evening[0], lead=analyze_market(evening[1]))
    plain = simulate(analyze_market(sp500.bars, ModelSettings.of(name="normal"))).term_structure
    refitted, ours = race_gjr()
    return {
        "After a holiday, six indices": f"{tails(holidays)}; {shocks_a_year(holidays)}",
        "After a longer closure": tails(holidays.query("after_longer_closure")),
        **{
            f"After a rise of three volatilities, {name}": tails(each.query("after_large_rise"))
            for name, each in days.items()
        },
        "Shares' 0.1% tails": tails(days["shares"], 0.001),
        "VIX": tails(pooled(analyzed("vix", SeriesKind.VOLATILITY_INDEX).values())),
        **{
            name: f"{tails(scored(each))}; {shocks_a_year(scored(each))}"
            for name, each in analyzed("yields/*", SeriesKind.RATE).items()
        },
        "Breaches in 20 days after a peg breaks": breaches_after_broken_pegs(),
        "Gold on 2020-02-27, with a lead": (
            f"shows {gold.table['annualized_volatility'].iloc[-1]:.1%}; its VaR rests on "
            f"{gold.forecasts[-1].volatility * 252**0.5:.1%}"
        ),
        "Beyond ten-day VaR, six indices": ten_day_breaches(indices.values()),
        "Z2 test of ES, six indices": ", ".join(map(shortfall_test, indices.values())),
        "The normal filter's year against its day": f"{plain[252] / plain[1]:.2f}",
        "Days in crisis, six indices": crises(indices.values()),
        "The S&P's worst closes inside crises": ", ".join(
            f"{day} {sp500.table['shock'][day] or 'NO SHOCK'}" for day in CRISIS_CLOSES
        ),
        "Lead over TARCH": (
            f"funds {leads[list(funds)].mean():.4f}, shares {leads[list(shares)].mean():.4f}; "
            f"least {leads.min():.4f} ({leads.idxmin()})"
        ),
        "Times as fast as GJR": f"{refitted / ours:.0f}",
    }


def announcements(folder: Path) -> dict[str, str]:
    """Each series as `volmon analyze` reads it, so with its own exchange's hours."""
    earnings = folder.parent / "announcements" / "earnings.csv"

    def analyzed(name: str) -> Analysis:
        path = next(folder.rglob(f"{name}.csv"))
        options = ReadOptions.of(kind="rate" if name == "us10y" else None)
        own = earnings if name in SHARES else None
        loaded = load_series(path, options, history_from=START, diary=Diary(), earnings=own)
        return analyze_market(loaded.checked)

    def lead_over_dated_tarch(analysis: Analysis) -> float:
        peer = dated_tarch(analysis.bars.frame, analysis.announced_variance[:-1]).table
        return float((analysis.table["log_score"] - peer["log_score"]).mean())

    def on_its_usual_day(analysis: Analysis) -> pd.DataFrame:
        """The dates have no times: a share's day is whichever of the two has moved it more."""
        days = scored(analysis)
        both = [days[days["announcement"].str.match(name)] for name in ("earn", "day after earn")]
        return max(both, key=lambda some: some["log_return"].abs().mean())

    every = {name: analyzed(name) for name in BEFORE_ANNOUNCEMENTS}
    gains = pd.Series({name: scored(each)["log_score"].mean() for name, each in every.items()})
    gains -= pd.Series(BEFORE_ANNOUNCEMENTS)
    figures = {}
    for group, names in {"shares": SHARES, "bonds": BONDS, "indices": INDICES}.items():
        analyses = [every[name] for name in names]
        days, kind = pooled(analyses), "earnings" if group == "shares" else "other_announcement"
        least = f"least {gains[names].min():+.4f} ({gains[names].idxmin()})"
        figures |= {
            f"Gain over def4d70, {group}": f"{gains[names].mean():+.4f}; {least}",
            f"  on announcement days, {group}": tails(days.query(kind)),
            f"  all days, {group}": f"{tails(days)}; {shocks_a_year(days)}",
            f"  after a large fall, {group}": tails(days.query("after_large_fall")),
            f"  lead over TARCH, {group}": (
                f"{np.mean([*map(lead_over_tarch, analyses)]):.4f}; given the same dates, "
                f"{np.mean([*map(lead_over_dated_tarch, analyses)]):.4f}"
            ),
        }
    usual_days = {name: on_its_usual_day(every[name]) for name in SHARES}
    figures["Shares, on the day that their results move them"] = tails(pd.concat(usual_days))

    def book(with_dates: bool) -> pd.DataFrame:
        lines = [
            (folder / f"stocks/{n}.csv", v, earnings if with_dates else "") for n, v in BOOK.items()
        ]
        frame = pd.DataFrame(lines, columns=["symbol", "value", "earnings"]).astype(str)
        return volmon.portfolio(frame).table.iloc[FIRST_SCORED:]

    told, blind = book(with_dates=True), book(with_dates=False)
    days = told.index.isin(pd.concat([usual_days[name] for name in BOOK]).index)
    figures["A long-short book on those days"] = (
        f"{tails(told[days])}; without dates, {tails(blind[days])}"
    )
    return figures


def main(folder: Path) -> None:
    bars = {name: read(folder, name) for name in [*INDICES, "btcusd", "gold", "eurusd"]}
    analyses = {name: analyze_market(on_its_hours(each, name)) for name, each in bars.items()}
    # EURUSD's closes lag its range by a day, which would flatter any model that sees the range.
    markets = [name for name in bars if name != "eurusd"]
    scores = pd.DataFrame(
        {name: score_market(name, bars[name], analyses["sp500"]) for name in markets}
    ).T
    scores["over 0.1.0"] = scores["log score"] - pd.Series(RELEASED)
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
    figures |= other_kinds(folder, {name: analyses[name] for name in INDICES})
    figures |= announcements(folder)
    for label, figure in figures.items():
        print(f"{label:<48}{figure}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/prices"))
