"""The real monitor on past days, in a scratch state. Nothing is ever sent."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import pandas as pd

from volmon.alerts.message import Message
from volmon.config import Config
from volmon.delivery.eml import FileChannel
from volmon.errors import InputError, VolmonError
from volmon.market.catalogue import Crisis
from volmon.market.timetable import Moment
from volmon.report.timeline import write_timeline
from volmon.sources.portfolios import PortfolioSettings
from volmon.sources.samples import SAMPLES
from volmon.sources.source import Recorded
from volmon.store.state import open_scratch
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.portfolios import portfolios_without, with_added_markets
from volmon.workflows.monitoring.run import RunResult, monitor

LEHMAN = date(2008, 9, 15)
_DEMO_POSITIONS = {"sample:sp500": 5_000_000, "sample:nasdaq": -2_000_000}


@dataclass(frozen=True)
class Replay:
    messages: Sequence[tuple[date, Message]]
    left_out: Sequence[str]  # markets and portfolios without prices in the window
    problems: Sequence[str]
    page: Path


def sample_config() -> Config:
    return Config.of(markets=list(SAMPLES), lead=next(iter(SAMPLES)))


def demo(out: Path) -> RunResult:
    """A first run on the samples, as of the Lehman close."""
    book = PortfolioSettings.of(name="Long-short", positions=_DEMO_POSITIONS)
    config = sample_config().model_copy(update={"output_dir": out, "portfolios": (book,)})
    with open_scratch() as store:
        moment = _after_the_closes(config, LEHMAN)
        return monitor(config, store, moment, live_prices(None), [FileChannel(out / "alerts")])


def replay(
    config: Config,
    crisis: Crisis,
    out: Path,
    progress: Callable[[Sequence[date]], Iterable[date]] = iter,
) -> Replay:
    if out.resolve() in (config.output_dir.resolve(), config.state_dir.resolve()):
        raise InputError(f"{out} belongs to the live monitor; choose another --out")
    config = with_added_markets(config)
    prices, problems = _fetch_once(config)
    traded = {symbol: _days_within(crisis, source) for symbol, source in prices.items()}
    markets = tuple(
        market.model_copy(update={"fallback": None})  # a recording is never late
        for market in config.markets
        if traded.get(market.symbol)
    )
    if not markets:
        spans = [f"{symbol} has {_span(source)}" for symbol, source in prices.items()]
        raise InputError(
            f"no prices from {crisis.start} to {crisis.end}: {'; '.join(spans + problems)}. "
            "Choose another crisis, or give --config with longer histories"
        )
    names = [each.name for each in config.portfolios]
    config = portfolios_without(
        config, {each.symbol for each in config.markets} - {each.symbol for each in markets}
    )
    config = config.model_copy(update={"markets": markets})
    if not traded.get(config.lead or ""):
        config = config.model_copy(update={"lead": None})

    channels = [FileChannel(out / "alerts", config.alerts.email)]
    messages = []
    with open_scratch() as store:
        for day in progress(sorted(set().union(*traded.values()))):
            result = monitor(
                config,
                store,
                _after_the_closes(config, day),
                lambda market: prices.get(market.symbol) or live_prices(None)(market),
                channels,
                dashboard=False,
            )
            problems += result.problems
            if result.message:
                messages.append((day, result.message))
        page = write_timeline(crisis, messages, store.outbox.records(), result.view, out)
    left_out = [symbol for symbol, days in traded.items() if not days]
    left_out += [name for name in names if name not in {each.name for each in config.portfolios}]
    return Replay(messages, left_out, list(dict.fromkeys(problems)), page)


def _fetch_once(config: Config) -> tuple[dict[str, Recorded], list[str]]:
    fetch = live_prices(None)
    prices, problems = {}, []
    for market in config.markets:
        try:
            prices[market.symbol] = Recorded(fetch(market))
        except VolmonError as error:
            problems.append(f"{market.market.name} failed: {error}")
    return prices, problems


def _days_within(crisis: Crisis, source: Recorded) -> set[date]:
    days = pd.DatetimeIndex(source.read().bars.index)
    return set(days[(days >= pd.Timestamp(crisis.start)) & (days <= pd.Timestamp(crisis.end))].date)


def _span(source: Recorded) -> str:
    return f"{source.read().bars.index[0].date()} to {source.read().bars.index[-1].date()}"


def _after_the_closes(config: Config, day: date) -> Moment:
    # The last day to end anywhere that Yahoo quotes is Chicago's, at 06:00 UTC in winter.
    ended_at = datetime.combine(day + timedelta(days=1), time(6), UTC)
    due_at = ended_at + max(map(config.delay_of, config.markets))
    return Moment(min(due_at, datetime.now(UTC)), as_of=day)
