"""The one path from settings and positions to analysed markets and books. Nothing is saved.

`run` and `status` survey the whole config on its state. `portfolio`, `stress`, `backtest` and
Python survey their positions on an empty one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple

from volmon.alerts.limits import staged_uses
from volmon.analysis.across import across_markets
from volmon.config import Config
from volmon.errors import InputError
from volmon.market.timetable import Moment
from volmon.portfolios.book import Asked, Book, unwatched_book
from volmon.portfolios.crosscheck import mismatches
from volmon.portfolios.groups import unknown_column
from volmon.portfolios.positions import Portfolio
from volmon.sources.portfolios import PortfolioSettings, Statement
from volmon.store.state import Store, open_scratch, open_snapshot
from volmon.view import MonitorView
from volmon.workflows.diary import Diary
from volmon.workflows.monitoring.fetching import Fetch, live_prices, refresh_all
from volmon.workflows.monitoring.watch import Watch
from volmon.workflows.stated import read_portfolios, settled, settled_benchmark
from volmon.workflows.surveyor import Surveyor, Update

# From a bar being due until its absence makes a page stale: enough for one cron run a day.
_STALE_AFTER = timedelta(hours=24)


class Survey(NamedTuple):
    watches: list[Watch]
    view: MonitorView
    save: Callable[[Store], None]  # what the watches do not hold
    diary: Diary
    sold: list[Watch]  # no longer watched, but needed for a track record


def survey(
    config: Config,
    store: Store,
    moment: Moment,
    update: Update = list,
    dates_from: Fetch | None = None,
) -> Survey:
    """Every market and portfolio of the config, with its track record."""
    surveyor = Surveyor(config, store, moment, update, dates_from)
    portfolios = read_portfolios(config, surveyor.markets, surveyor.quoted)
    found = surveyor.look_at(each.symbol for each in surveyor.markets)
    watches = [each.watch for each in found if each.watch]
    markets = tuple(each.view for each in found if each.view)
    view = MonitorView(
        markets,
        across_markets(
            {each.market: each.analysis for each in markets if each.analysis}, config.lead
        ),
        config.catalogue,
        made_at=moment.now,
        stale_at=min(watch.timetable.next_due_at(moment.now) for watch in watches) + _STALE_AFTER,
        as_of=moment.as_of,
        lead=config.lead,
        portfolios=tuple(surveyor.reviewed(name, read) for name, read in portfolios.items()),
        limit_settings=config.limits,
        scenarios=config.scenarios,
        staged=partial(staged_uses, store.standings.by_subject()),
        removed=surveyor.removed(),
        date_failures=surveyor.diary.failures(each.earnings for each in surveyor.markets),
        calendar_notice=surveyor.diary.calendar_notice(moment.seen_at.date()),
    )
    return Survey(watches, view, surveyor.save, surveyor.diary, surveyor.sold)


def survey_book(surveyor: Surveyor, statement: Statement, *, with_watched: bool = False) -> Book:
    """Positions with no track record, beside the config's yields or if asked all its markets.

    Raises InputError or FetchError.
    """
    portfolio = _checked(statement, surveyor)
    if lacking := unknown_column(portfolio, statement.questions.by):
        raise InputError(f"{statement.label}: {lacking}")
    watched = [m for m in surveyor.config.markets if with_watched or m.market.kind.is_additive]
    benchmark = settled_benchmark(statement, portfolio, surveyor.markets, surveyor.quoted)
    asked = surveyor.asked(statement.questions, benchmark, watched)
    if asked.no_benchmark:
        raise InputError(asked.no_benchmark)
    try:
        return book_of(surveyor, portfolio, asked)
    except InputError as error:
        raise InputError(f"{statement.label}: {error}") from None


def book_of(surveyor: Surveyor, portfolio: Portfolio, asked: Asked) -> Book:
    factors, shocks = surveyor.factors(portfolio), surveyor.config.alerts.shocks_per_year
    return unwatched_book(portfolio, factors, shocks, asked)


def _checked(statement: Statement, surveyor: Surveyor) -> Portfolio:
    """Raises InputError unless its figures agree with each other and with the markets."""
    if statement.disagreement:
        raise InputError(statement.disagreement)
    portfolio = settled(statement, surveyor.markets, surveyor.quoted)
    for place, fault in mismatches(portfolio, surveyor.factors(portfolio)).items():
        raise InputError(f"{place}: {fault}")
    return portfolio


@contextmanager
def fresh_surveyor(
    config: Config | None, as_of: date | None, history_from: date | None = None
) -> Iterator[Surveyor]:
    """With the config's markets, and no state."""
    config = (config or Config.model_construct(markets=())).model_copy(update={"portfolios": ()})
    with open_scratch() as store:
        yield Surveyor(
            config, store, *_afresh(as_of), keeps_analyses=False, history_from=history_from
        )


def read_and_price(
    config: Config, settings: PortfolioSettings, store: Store, moment: Moment
) -> Portfolio:
    """Positions that are not the config's, with their markets' sources saved. Raises InputError."""
    surveyor = Surveyor(config, store, moment, _afresh(None)[1])
    read_portfolios(config, surveyor.markets, lambda _: {})
    portfolio = _checked(settings.read(), surveyor)
    surveyor.save(store)
    return portfolio


def preview(config: Config, as_of: date | None) -> MonitorView:
    """Everything with the latest prices, as a run would find them."""
    with open_snapshot(config.state_dir) as state:
        judged = (state.markets.record(each.symbol).judged_through for each in config.markets)
        if not (as_of and any(day and day > as_of for day in judged)):
            return survey(config, state, *_afresh(as_of)).view
    with open_scratch() as scratch:  # the state knows too much of later days
        return survey(config, scratch, *_afresh(as_of)).view


def _afresh(as_of: date | None) -> tuple[Moment, Update, Fetch]:
    fetch = live_prices(None)
    return Moment(datetime.now(UTC), as_of), partial(refresh_all, fetch=fetch), fetch
