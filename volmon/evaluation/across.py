"""Out-of-sample scores for what markets say about each other.

Every estimate scored here was made from earlier closes. A window narrows the days that are scored,
not the days that are learned from.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.analysis.across import AcrossMarkets, across_markets
from volmon.analysis.across.aligned import AlignedMarket
from volmon.analysis.across.guided import best_stand_ins, imply_moves
from volmon.analysis.daily import Analysis, analyze_market
from volmon.arrays import DAY, Days, Mask
from volmon.market.identity import Market

_HIDDEN_SHARE = 0.2
_RELIABILITY_EDGES = (0.0, 0.04, 0.06, 0.08, 0.10, 0.15, 0.20, 0.30, 1.0)
# With fewer cases a score would be noise, and is left out.
_FEWEST_CASES = 20


@dataclass(frozen=True)
class LeadGain:
    """The mean daily log score that a market gains by following the lead."""

    symbol: str
    name: str
    days: int
    gain: float


@dataclass(frozen=True)
class ImpliedScore:
    """Implied moves against the moves that really came, markets pooled."""

    cases: int
    error_ratio: float  # squared error over that of "no move"; below 1 is better
    coverage: float  # of the 90% interval


@dataclass(frozen=True)
class ReliabilityBin:
    trials: int
    chance: float  # the mean that was given
    frequency: float  # of the large moves that followed


@dataclass(frozen=True)
class ContagionScore:
    """Brier scores, where lower is better."""

    trials: int
    brier: float
    pooled_brier: float  # of one rate for all pairs, learned from the same earlier trials
    reliability: tuple[ReliabilityBin, ...]

    @property
    def wins(self) -> bool:
        return self.brier < self.pooled_brier


@dataclass(frozen=True)
class AcrossScores:
    """A part is empty or None without a lead, or with too few cases in the window."""

    lead: str | None
    lead_gains: tuple[LeadGain, ...]
    hidden_days: ImpliedScore | None
    reopenings: ImpliedScore | None
    contagion: ContagionScore | None
    # The lead's own moves, implied by whichever other market stands in for it.
    lead_hidden_days: ImpliedScore | None = None
    lead_reopenings: ImpliedScore | None = None


@dataclass(frozen=True)
class _Window:
    first: date
    last: date

    def contains(self, days: Days) -> Mask:
        return (days >= np.datetime64(self.first)) & (days <= np.datetime64(self.last))


_Exercise = Callable[[AlignedMarket, AlignedMarket, _Window], pd.DataFrame]


def score_across(
    analyses: Mapping[Market, Analysis],
    lead: str | None,
    first: date | None = None,
    last: date | None = None,
) -> AcrossScores:
    """Score the lead, implied moves and contagion from `first` to `last`, both included.

    Parameters
    ----------
    analyses
        Each market's analysis, made with a lead or without.
    lead
        The symbol of one of them. The others are analysed again, with it and without.
    """
    window = _Window(first or date.min, last or date.max)
    across = across_markets(analyses, lead)
    guide = across.lead
    if guide is None:
        return AcrossScores(None, (), None, None, _score_contagion(across, window))

    followers = [
        AlignedMarket(one.market, _analyze_again(one.analysis, guide.analysis))
        for one in across.aligned.values()
        if one is not guide
    ]
    informed = across_markets({one.market: one.analysis for one in [guide, *followers]}, lead)

    def score_followers(imply: _Exercise) -> ImpliedScore | None:
        return _score_implied([imply(one, guide, window) for one in followers])

    def score_stand_ins(imply: _Exercise) -> ImpliedScore | None:
        by_guide = (imply(guide, one, window) for one in followers)
        return _score_implied([best_stand_ins(by_guide, per="row")])

    return AcrossScores(
        lead=lead,
        lead_gains=tuple(gain for one in followers if (gain := _lead_gain(one, guide, window))),
        hidden_days=score_followers(_hidden_days),
        reopenings=score_followers(_reopenings),
        contagion=_score_contagion(informed, window),
        lead_hidden_days=score_stand_ins(_hidden_days),
        lead_reopenings=score_stand_ins(_reopenings),
    )


def _analyze_again(analysis: Analysis, lead: Analysis | None) -> Analysis:
    assert analysis.bars  # portfolios are not seen across markets
    return analyze_market(analysis.bars, analysis.model, analysis.shocks_per_year, lead)


def _lead_gain(market: AlignedMarket, lead: AlignedMarket, window: _Window) -> LeadGain | None:
    alone = _analyze_again(market.analysis, lead=None)
    gains = market.analysis.table["log_score"] - alone.table["log_score"]
    lead_trades = (market.days > lead.days[0]) & (market.days <= lead.days[-1] + DAY)
    scored = gains[window.contains(market.days) & lead_trades].dropna()
    if len(scored) < _FEWEST_CASES:
        return None
    return LeadGain(market.market.symbol, market.market.name, len(scored), float(scored.mean()))


def _hidden_days(market: AlignedMarket, guide: AlignedMarket, window: _Window) -> pd.DataFrame:
    """Imply a seeded sample of the days on which both traded, as if the market's bar were late."""
    days = market.days[1:]
    hidden = np.random.default_rng(0).random(len(days)) < _HIDDEN_SHARE
    rows = np.flatnonzero(hidden & guide.traded_on(days) & window.contains(days))
    return _with_actual(market, imply_moves(market, guide, rows, days[rows], reopening=False))


def _reopenings(market: AlignedMarket, guide: AlignedMarket, window: _Window) -> pd.DataFrame:
    """Imply each first close after days on which only the guide traded, from the evening before."""
    days = market.days[1:]
    known = guide.closes_through(days - DAY)
    rows = np.flatnonzero((known > guide.closes_through(market.days[:-1])) & window.contains(days))
    through = guide.days[known[rows] - 1]
    return _with_actual(market, imply_moves(market, guide, rows, through, reopening=True))


def _with_actual(market: AlignedMarket, moves: pd.DataFrame) -> pd.DataFrame:
    return moves.assign(actual=market.log_returns[moves["row"] + 1]).dropna()


def _score_implied(by_market: list[pd.DataFrame]) -> ImpliedScore | None:
    by_market = [cases for cases in by_market if len(cases) and cases["actual"].any()]
    if sum(map(len, by_market)) < _FEWEST_CASES:
        return None
    # Each market's moves get a mean square of 1, since a rate's are not in a price's unit.
    moves = ["actual", "log_return", "half_width"]
    cases = pd.concat(some[moves] / np.sqrt((some["actual"] ** 2).mean()) for some in by_market)
    errors = cases["actual"] - cases["log_return"]
    return ImpliedScore(
        cases=len(cases),
        error_ratio=float((errors**2).mean()),
        coverage=float((errors.abs() <= cases["half_width"]).mean()),
    )


def _score_contagion(across: AcrossMarkets, window: _Window) -> ContagionScore | None:
    trials = across.contagion.trials
    trials = trials[window.contains(trials["settled"].to_numpy())]
    if len(trials) < _FEWEST_CASES:
        return None
    followed = trials["followed"]
    bins = trials.groupby(np.digitize(trials["chance"], _RELIABILITY_EDGES))
    return ContagionScore(
        trials=len(trials),
        brier=float(((trials["chance"] - followed) ** 2).mean()),
        pooled_brier=float(((trials["pooled_rate"] - followed) ** 2).mean()),
        reliability=tuple(
            ReliabilityBin(
                len(group), float(group["chance"].mean()), float(group["followed"].mean())
            )
            for _, group in bins
            if len(group) >= _FEWEST_CASES
        ),
    )
