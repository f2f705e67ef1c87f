"""`volmon.backtest`: from its arguments to a plan and the series to test."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path

from volmon.analysis.settings import DEFAULT_SHOCKS_PER_YEAR, ModelSettings
from volmon.config import Config, load_config
from volmon.errors import InputError
from volmon.evaluation.plan import BacktestPlan
from volmon.market.calendars import get_calendar
from volmon.market.catalogue import load_catalogue
from volmon.settings import Settings
from volmon.sources.choosing import SourceLike
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings
from volmon.text import suggest
from volmon.workflows.backtesting.result import Backtest
from volmon.workflows.backtesting.run import Progress, run_backtest
from volmon.workflows.backtesting.series import GivenSeries, given_series, lead_series


class _Dates(Settings):
    start: date | None = None
    end: date | None = None
    history_from: date | None = None


def backtest(
    sources: "SourceLike | Iterable[SourceLike] | Mapping[str, SourceLike] | None" = None,
    *,
    crisis: str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    history_from: date | str | None = None,
    quick: bool = False,
    lead: "SourceLike | None" = None,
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
        By default, the markets of `config`, with its lead.
    crisis, start, end
        Score only a named crisis, or these days. The models still learn from earlier ones.
    history_from
        Drop earlier rows altogether.
    quick
        Skip the GARCH fits, the confidence sets and the ten-day simulations.
    lead
        The market whose volatility informs the others: a source, or a name from the mapping.
    model, discount
        As for `analyze`.
    region
        Whose famous events to score: "us", "uk", "eu", "jp" or "hk". Known for the main indices.
    calendar, **read_options
        How to read the files and DataFrames, as for `analyze`.
    config
        A config.yaml, for its crises, events, model and alert rate. A source that is one of its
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
    dates = _Dates.of(start=start, end=end, history_from=history_from)
    plan = _plan(settings, crisis, dates, _model(settings, model, discount), quick)
    region = region and region.lower()
    if region and region not in (regions := plan.catalogue.regions):
        raise InputError(f"no event is listed for region {region!r}; {suggest(region, regions)}")
    if calendar:
        get_calendar(calendar)  # a wrong name fails once here, not once for each series

    options = ReadOptions.of(**read_options)
    watched = settings.markets if settings else watched
    if sources is not None:
        series = given_series(sources, options, calendar, region, watched)
    elif settings:
        series = [GivenSeries(one.symbol, one, options, region=region) for one in settings.markets]
        lead = settings.lead if lead is None else lead
    else:
        raise InputError("nothing to test; name a source, such as sample:sp500, or pass --config")
    return run_backtest(series, lead_series(lead, series, watched), plan, progress)


def _model(config: Config | None, name: str | None, discount: float | None) -> ModelSettings:
    if config and name in (None, config.model.name):
        chosen = config.model.discount if discount is None else discount
        return ModelSettings.of(name=config.model.name, discount=chosen)
    return ModelSettings.of(name=name, discount=discount)


def _plan(
    config: Config | None, crisis: str | None, dates: _Dates, model: ModelSettings, quick: bool
) -> BacktestPlan:
    if crisis is not None and (dates.start or dates.end):
        raise InputError("--crisis sets its own dates; drop it, or drop --from and --to")
    catalogue = config.catalogue if config else load_catalogue()
    chosen = None if crisis is None else catalogue.crisis(crisis)
    return BacktestPlan(
        model=model,
        shocks_per_year=config.alerts.shocks_per_year if config else DEFAULT_SHOCKS_PER_YEAR,
        catalogue=catalogue,
        crisis=chosen,
        start=chosen.start if chosen else dates.start,
        end=chosen.end if chosen else dates.end,
        history_from=dates.history_from,
        quick=quick,
    )
