"""`volmon.backtest`: from its arguments to a plan and the series to test."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from volmon.analysis.settings import DEFAULT_SHOCKS_PER_YEAR, ModelSettings
from volmon.config import AlertSettings, Config, load_config
from volmon.errors import InputError
from volmon.evaluation.plan import BacktestPlan
from volmon.market.calendars import get_calendar
from volmon.market.catalogue import load_catalogue
from volmon.settings import Settings
from volmon.sources.announcements import places_of
from volmon.sources.choosing import SourceLike
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings
from volmon.text import suggest
from volmon.workflows.backtesting.result import Backtest
from volmon.workflows.backtesting.run import Progress, run_backtest
from volmon.workflows.backtesting.series import GivenSeries, given_series, lead_series
from volmon.workflows.backtesting.subjects import GivenPortfolio
from volmon.workflows.diary import Diary, Given
from volmon.workflows.portfolios import PositionsLike


class _Asked(Settings):
    start: date | None = None
    end: date | None = None
    history_from: date | None = None
    emails_per_year: float | None = None
    exposure: float | None = None
    dv01: float | None = None


def backtest(
    sources: "SourceLike | Iterable[SourceLike] | Mapping[str, SourceLike] | None" = None,
    *,
    portfolio: "PositionsLike | None" = None,
    currency: str | None = None,
    crisis: str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    history_from: date | str | None = None,
    quick: bool = False,
    emails_per_year: float | None = None,
    exposure: float | None = None,
    dv01: float | None = None,
    lead: "SourceLike | None" = None,
    earnings: str | Path | None = None,
    announcements: Given = None,
    model: str | None = None,
    discount: float | None = None,
    region: str | None = None,
    calendar: str | None = None,
    config: str | Path | None = None,
    watched: Sequence[MarketSettings] = (),
    progress: Progress | None = None,
    **read_options: str | None,
) -> Backtest:
    """Score volmon out of sample against GARCH and simpler peers.

    Parameters
    ----------
    sources
        A file, folder, Yahoo symbol, sample or DataFrame; several; or a mapping of names to them.
        By default, the portfolios and markets of `config`, with its lead.
    portfolio, currency
        Positions and their currency, as for `volmon.portfolio`. They are held on every past day.
    crisis, start, end
        Score only a named crisis, or these days. The models still learn from earlier ones.
    history_from
        Drop earlier rows altogether.
    quick
        Skip the GARCH fits, the confidence sets and the ten-day simulations.
    emails_per_year
        Also test one budget of emails for all the markets together, as `desk`.
    exposure, dv01
        As for `analyze`. A position that loses on a rise is tested on the upper tail.
    lead
        The market whose volatility informs the others: a source, or a name from the mapping.
    earnings, announcements, model, discount
        As for `analyze`.
    region
        Whose famous events to score: "us", "uk", "eu", "jp" or "hk". Known for the main indices.
    calendar, **read_options
        How to read the files and DataFrames, as for `analyze`.
    config
        A config.yaml, for its crises, events, model and alert budgets. A source that is one of its
        markets is read with that market's options.
    watched
        Without `config`, the markets whose options are used in that way.
    progress
        Called with the number of series finished and the total.

    Returns
    -------
    Backtest
        With `verdict`, `summary`, `as_dict()` and `write(folder)`. A series that cannot be tested
        is listed in `failures`; an error is raised only if that leaves none.
    """
    settings = load_config(Path(config)) if config else None
    asked = _Asked.of(
        start=start,
        end=end,
        history_from=history_from,
        emails_per_year=emails_per_year,
        exposure=exposure,
        dv01=dv01,
    )
    plan = _plan(settings, crisis, asked, _model(settings, model, discount), quick)
    settings = settings and settings.model_copy(update={"model": plan.model})  # for portfolios
    region = region and region.lower()
    if region and region not in (regions := plan.catalogue.regions):
        raise InputError(f"no event is listed for region {region!r}; {suggest(region, regions)}")
    if calendar:
        get_calendar(calendar)  # a wrong name fails once here, not once for each series

    options = ReadOptions.of(**read_options)
    watched = settings.markets if settings else watched
    for_all = (*(settings.announcements if settings else ()), *places_of(announcements))
    known = settings or Config.model_construct(markets=tuple(watched))
    known = known.model_copy(update={"announcements": for_all})
    series, books = [], []
    if portfolio is not None:
        keys = {"currency": currency, "sheet": options.sheet, "encoding": options.encoding}
        label = str(portfolio) if isinstance(portfolio, str | Path) else "portfolio"
        books = [GivenPortfolio(label, portfolio, known, region, keys)]
    elif currency:
        raise InputError("--currency is that of a portfolio; add --portfolio, or drop it")
    if sources is not None:
        series = given_series(sources, options, calendar, region, watched)
    elif books:
        for_markets = options.model_dump(exclude={"sheet", "encoding"}) | {
            "lead": lead,
            "earnings": earnings,
            "model": model,
            "discount": discount,
            "calendar": calendar,
        }
        _refuse_unused(for_markets | asked.model_dump(exclude={"start", "end", "history_from"}))
    elif settings:
        series = [GivenSeries(one.symbol, one, options, region=region) for one in settings.markets]
        books = [GivenPortfolio(one.name, one, known, region, {}) for one in settings.portfolios]
        lead = settings.lead if lead is None else lead
    else:
        raise InputError(
            "nothing to test; name a source, such as sample:sp500, or pass --portfolio or --config"
        )
    diary, own = Diary.given(for_all, earnings, len(series))
    series = [replace(one, diary=diary, earnings=own) for one in series]
    leading = lead_series(lead, series, watched)
    return run_backtest(
        [*books, *series], leading and replace(leading, diary=diary), plan, progress
    )


def _refuse_unused(options: Mapping[str, object]) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        flag = "--" + given[0].replace("_", "-")
        raise InputError(f"{flag} applies to a SOURCE, not to a portfolio; name one, or drop it")


def _model(config: Config | None, name: str | None, discount: float | None) -> ModelSettings:
    if config and name in (None, config.model.name):
        chosen = config.model.discount if discount is None else discount
        return ModelSettings.of(name=config.model.name, discount=chosen)
    return ModelSettings.of(name=name, discount=discount)


def _plan(
    config: Config | None, crisis: str | None, asked: _Asked, model: ModelSettings, quick: bool
) -> BacktestPlan:
    if crisis is not None and (asked.start or asked.end):
        raise InputError("--crisis sets its own dates; drop it, or drop --from and --to")
    AlertSettings.of(emails_per_year=asked.emails_per_year)  # held to the config's bounds
    catalogue = config.catalogue if config else load_catalogue()
    chosen = None if crisis is None else catalogue.crisis(crisis)
    return BacktestPlan(
        model=model,
        shocks_per_year=config.alerts.shocks_per_year if config else DEFAULT_SHOCKS_PER_YEAR,
        emails_per_year=asked.emails_per_year
        or (config.alerts.emails_per_year if config else None),
        catalogue=catalogue,
        crisis=chosen,
        start=chosen.start if chosen else asked.start,
        end=chosen.end if chosen else asked.end,
        history_from=asked.history_from,
        quick=quick,
        exposure=asked.exposure,
        dv01=asked.dv01,
    )
