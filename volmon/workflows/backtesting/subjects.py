"""One series or one portfolio, loaded and tested. Each is a job that a worker can do alone."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from volmon.alerts.budget import DeskScores
from volmon.alerts.fact import Fact
from volmon.analysis.daily import Analysis, analyze_market
from volmon.config import Config
from volmon.errors import InputError
from volmon.evaluation.days import find_days
from volmon.evaluation.market import DailyDetail, MarketBacktest, TestedPosition, backtest_market
from volmon.evaluation.plan import BacktestPlan
from volmon.market.kinds import SeriesKind
from volmon.report.backtest.notes import book_notes, window_notes
from volmon.report.portfolio import position_note
from volmon.report.wording.facts import words_for
from volmon.risk.instruments import Exposure, stated_exposure
from volmon.sources.portfolios import PortfolioSettings
from volmon.sources.settings import MarketSettings
from volmon.workflows.backtesting.series import GivenSeries
from volmon.workflows.portfolios import PositionsLike, load_book


@dataclass(frozen=True, eq=False)
class GivenPortfolio:
    label: str
    positions: "PositionsLike | PortfolioSettings"
    config: Config | None
    region: str | None
    keys: dict[str, str | None]  # as in the config: its currency, and how to read its file


Subject = GivenPortfolio | GivenSeries


class Tested(NamedTuple):
    figures: MarketBacktest
    detail: DailyDetail | None
    desk_scores: DeskScores | None = None


def backtest_subject(
    plan: BacktestPlan, lead: Analysis | None, item: tuple[Subject, bool]
) -> Tested:
    """`item` also says whether to keep what charts need."""
    subject, detailed = item
    if isinstance(subject, GivenPortfolio):
        return _backtest_portfolio(plan, subject, detailed)
    loaded = subject.load(plan.history_from)
    exposure = _exposure(plan, subject, loaded.market.kind)
    analysis = analyze_market(loaded.checked, plan.model, plan.shocks_per_year, lead, exposure.tail)
    days = find_days(analysis, plan)
    figures, detail = backtest_market(
        loaded.market, exposure, days, plan, headline=_headline, detailed=detailed
    )
    notes = window_notes(figures, days, plan, loaded.summary)
    scores = DeskScores.of(analysis) if plan.emails_per_year else None
    return Tested(replace(figures, notes=tuple(notes)), detail, scores)


def _headline(fact: Fact) -> str:
    return words_for(fact).headline


def _exposure(plan: BacktestPlan, series: GivenSeries, kind: SeriesKind) -> Exposure:
    """The position that was given, or else the one that the config holds."""
    exposure = stated_exposure(kind, plan.exposure, plan.dv01)
    if exposure.amount is None and isinstance(series.source, MarketSettings):
        exposure = series.source.position
    if exposure.amount is None and (plan.exposure is not None or plan.dv01 is not None):
        raise InputError(f"its position must be given as --{exposure.key}")
    return exposure


def _backtest_portfolio(plan: BacktestPlan, given: GivenPortfolio, detailed: bool) -> Tested:
    book = load_book(
        given.positions, given.config, None, trades=(), history_from=plan.history_from, **given.keys
    )
    market = replace(book.market, region=given.region)
    days = find_days(book.model.analysis, plan, np.asarray(book.panel.implied.any(axis=1)))
    figures, detail = backtest_market(
        market, Exposure(market.kind), days, plan, book.model, headline=_headline, detailed=detailed
    )
    notes = book_notes(book, days, plan) + window_notes(figures, days, plan)
    held = sorted((each for each in book.positions if each.value), key=lambda it: -abs(it.value))
    positions = tuple(TestedPosition(p.label, p.value, p.is_rate, position_note(p)) for p in held)
    return Tested(replace(figures, notes=tuple(notes), positions=positions), detail)
