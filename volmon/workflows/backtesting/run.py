"""Test each series beside the peers, and gather the results."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from volmon.alerts.budget import DeskScores
from volmon.analysis.daily import Analysis, analyze_market
from volmon.cores import map_sources
from volmon.errors import InputError, VolmonError
from volmon.evaluation.across import AcrossScores, score_across
from volmon.evaluation.desk import review_desk
from volmon.evaluation.market import DailyDetail, MarketBacktest, data_sha256
from volmon.evaluation.plan import BacktestPlan
from volmon.evaluation.results import Failure
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.text import count, one_line
from volmon.workflows.backtesting.result import Backtest
from volmon.workflows.backtesting.series import GivenSeries
from volmon.workflows.backtesting.subjects import Subject, backtest_subject

Progress = Callable[[int, int], None]

# Up to this many markets all get charts; of a longer list, only the first few do.
_MOST_DETAILED = 20
_FEW_DETAILED = 3


def run_backtest(
    series: Sequence[Subject],
    lead: GivenSeries | None,
    plan: BacktestPlan,
    progress: Progress | None,
) -> Backtest:
    lead_market, lead_analysis = _analyze_lead(lead, plan) if lead else (None, None)
    detailed = len(series) if len(series) <= _MOST_DETAILED else _FEW_DETAILED
    items = [(one, position < detailed) for position, one in enumerate(series)]
    tested, errors = {}, {}
    scores: DeskScores | None = None
    for outcome in map_sources(partial(backtest_subject, plan, lead_analysis), items):
        if outcome.result:
            figures, detail, own = outcome.result
            tested[outcome.position] = figures, detail
            scores = scores.joined(own) if scores and own else scores or own
        elif outcome.error:
            errors[outcome.position] = outcome.error
        if progress:
            progress(len(tested) + len(errors), len(series))

    failures = tuple(_failure(series[at].label, errors[at]) for at in sorted(errors))
    if not tested:
        raise _nothing_tested(failures, errors.values())
    order = sorted(tested)
    markets = _told_apart([tested[at][0] for at in order], [series[at].label for at in order])
    details = {
        market.market.symbol: detail
        for market, at in zip(markets, order, strict=True)
        if (detail := tested[at][1])
    }
    lead_sha256 = data_sha256(lead_analysis) if lead_analysis else None
    if lead_market:
        lead_market = _place_lead(lead_market, lead_sha256, markets)
    watched = [one for one in markets if one.market.kind is not SeriesKind.PORTFOLIO]
    across = _score_across(watched, details, lead_market, lead_analysis, plan)
    budget = plan.emails_per_year
    desk = review_desk(scores, budget, watched, plan.catalogue) if scores and budget else None
    return Backtest(plan, lead_market, lead_sha256, markets, failures, details, across, desk)


def _analyze_lead(lead: GivenSeries, plan: BacktestPlan) -> tuple[Market, Analysis]:
    try:
        loaded = lead.load(plan.history_from)
        return loaded.market, analyze_market(loaded.checked, plan.model, plan.shocks_per_year)
    except VolmonError as error:
        raise type(error)(f"the lead {lead.label}: {_failure(lead.label, error).error}") from None


def _failure(label: str, error: VolmonError) -> Failure:
    """Without the file's name twice, since a reader's message starts with it."""
    message = one_line(str(error)).removeprefix(f"{label}: ").removeprefix(f"{Path(label).name}: ")
    return Failure(one_line(label), message)


def _nothing_tested(failures: Sequence[Failure], errors: Iterable[VolmonError]) -> VolmonError:
    message = f"{failures[0].source}: {failures[0].error}"
    if len(failures) > 1:
        message = f"none of the {count(len(failures), 'source')} could be tested. {message}"
    kind = InputError if all(isinstance(error, InputError) for error in errors) else VolmonError
    return kind(message)


def _told_apart(markets: list[MarketBacktest], labels: list[str]) -> tuple[MarketBacktest, ...]:
    """Markets that share a symbol or a name, as a/prices.csv and b/prices.csv do, take labels."""
    symbols = Counter(one.market.symbol for one in markets)
    names = Counter(one.market.name for one in markets)

    def distinct(market: Market, label: str) -> Market:
        symbol = market.symbol if symbols[market.symbol] == 1 else label
        return replace(
            market, symbol=symbol, name=market.name if names[market.name] == 1 else label
        )

    return tuple(
        replace(one, market=distinct(one.market, one_line(label)))
        for one, label in zip(markets, labels, strict=True)
    )


def _place_lead(lead: Market, sha256: str | None, markets: Sequence[MarketBacktest]) -> Market:
    """The tested market with the lead's prices, or else the lead under a symbol of its own."""
    for one in markets:
        if one.data_sha256 == sha256:
            return one.market
    if any(one.market.symbol == lead.symbol for one in markets):
        return replace(lead, symbol=f"{lead.symbol} (lead)")
    return lead


def _score_across(
    markets: Sequence[MarketBacktest],
    details: Mapping[str, DailyDetail],
    lead: Market | None,
    lead_analysis: Analysis | None,
    plan: BacktestPlan,
) -> AcrossScores | None:
    if any(one.market.symbol not in details for one in markets):
        return None
    analyses = {one.market: details[one.market.symbol].analysis for one in markets}
    if lead and lead_analysis:
        analyses[lead] = lead_analysis
    if len(analyses) < 2:
        return None
    first = min(one.first_day for one in markets)
    return score_across(analyses, lead.symbol if lead else None, first, plan.end)
