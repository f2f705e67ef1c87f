"""The real monitor on past days, in a scratch state. Nothing is ever sent."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from volmon.alerts.alert import Status
from volmon.config import Config
from volmon.delivery.eml import FileChannel
from volmon.errors import InputError, VolmonError
from volmon.evaluation.replay import Absent, Email, Replay
from volmon.market.catalogue import Crisis
from volmon.market.timetable import Moment
from volmon.output import write_atomically
from volmon.report.timeline import failures, write_preview, write_timeline
from volmon.report.wording.facts import as_alert
from volmon.sources.samples import SAMPLES
from volmon.sources.settings import SourceSettings
from volmon.sources.source import Recorded, Source
from volmon.store.state import Store, open_scratch
from volmon.view import MonitorView
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.run import RunResult, monitor
from volmon.workflows.stated import portfolios_without, with_added_markets

LEHMAN = date(2008, 9, 15)
_DEMO_WEEKS = 3  # for which the fund is watched before that
_DEMO_POSITIONS = """\
symbol,type,quantity,multiplier,strike,expiry,implied_volatility,desk
sample:sp500,share,50000,,,,,Core
sample:nasdaq,share,12000,,,,,Core
sample:sp500,future,{futures},50,,,,Hedges
sample:sp500,put,100,100,1200,2008-12-19,{implied},Hedges
USD,cash,10000000,,,,,Core
"""
_DEMO_FUND: dict[str, Any] = {
    "name": "Fund",
    "currency": "USD",
    "by": "desk",
    "benchmark": SAMPLES[0],
    "horizon": 20,
}
_DEMO_LIMIT = {"for": "Fund", "value_at_risk_above": "3.5%", "warn_at": "90%"}
_DEMO_SCENARIO = {"name": "S&P 500 down 10%", "moves": {SAMPLES[0]: "-10%"}}


@dataclass(frozen=True)
class Replayed:
    replay: Replay
    view: MonitorView  # the last run's
    problems: Sequence[str]
    page: Path


def sample_config() -> Config:
    return Config.of(markets=list(SAMPLES), lead=next(iter(SAMPLES)))


def demo(out: Path, *, with_fund: bool = False) -> RunResult:
    """A run on the samples, as of the Lehman close."""
    with open_scratch() as store:
        config = _watch_a_fund(out, store) if with_fund else sample_config()
        config = config.model_copy(update={"output_dir": out})
        moment = _after_the_closes(config, LEHMAN)
        return monitor(config, store, moment, live_prices(None), [FileChannel(out / "alerts")])


def _watch_a_fund(out: Path, store: Store) -> Config:
    """On the Fridays before, so that it has a record. Then it adds to its hedge."""
    file = (out / "demo-positions.csv").absolute()
    write_atomically(file, _DEMO_POSITIONS.format(futures=-200, implied="22%"))
    config = Config.of(
        markets=list(SAMPLES),
        lead=SAMPLES[0],
        portfolios=[_DEMO_FUND | {"file": file}],
        limits=[_DEMO_LIMIT],
        scenarios=[_DEMO_SCENARIO],
    )
    for weeks in reversed(range(_DEMO_WEEKS)):
        moment = _after_the_closes(config, LEHMAN - timedelta(days=3, weeks=weeks))
        monitor(config, store, moment, live_prices(None), [], dashboard=False)
    write_atomically(file, _DEMO_POSITIONS.format(futures=-300, implied="29%"))
    return config


def replay(
    config: Config,
    crisis: Crisis,
    out: Path,
    progress: Callable[[Sequence[date]], Iterable[date]] = iter,
) -> Replayed:
    if out.resolve() in (config.output_dir.resolve(), config.state_dir.resolve()):
        raise InputError(f"{out} belongs to the live monitor; choose another --out")
    config = with_added_markets(config)
    prices, absent = _record(config, crisis)
    if not prices:
        causes = "; ".join(map(_cause, absent.values()))
        raise InputError(
            f"no prices from {crisis.start} to {crisis.end}: {causes}. "
            "Choose another crisis, or give --config with longer histories"
        )
    # The live dashboard knows nothing of these days, so the emails link to the timeline.
    unlinked = config.alerts.model_copy(update={"dashboard_url": None})
    kept = _without(config, absent).model_copy(update={"output_dir": out, "alerts": unlinked})
    books = [Absent(each.name) for each in config.portfolios if each not in kept.portfolios]
    lead = absent.get(config.lead or "")
    record = Replay(crisis, [*absent.values(), *books], lead.name if lead else None)

    def fetch(market: SourceSettings) -> Source:
        return prices.get(market.symbol) or live_prices(None)(market)

    channels = [FileChannel(out / "alerts", config.alerts.email)]
    days = {day for source in prices.values() for day in _days_within(crisis, source)}
    with open_scratch() as store:
        for day in progress(sorted(days)):
            run = monitor(
                kept, store, _after_the_closes(kept, day), fetch, channels, dashboard=False
            )
            sent, waited = run.judgement.to_send, run.judgement.kept
            record.add_run(day, run.view, sent)
            record.waiting = 0 if run.message else len(waited)
            if run.message:
                alerts = ([as_alert(fact) for fact in facts] for facts in (sent, waited))
                record.emails.append(Email(day, run.message, *alerts))
                write_preview(record.emails[-1], out)
    unwritten = [
        f"an email was not written: {d}" for d in run.deliveries if d.status is not Status.SENT
    ]
    page = write_timeline(record, run.view, out)
    return Replayed(record, run.view, [*failures(record), *unwritten], page)


def _record(config: Config, crisis: Crisis) -> tuple[dict[str, Recorded], dict[str, Absent]]:
    """By symbol, the markets that have prices in the window, each fetched once; and the rest."""
    fetch, prices, absent = live_prices(None), {}, {}
    for settings in config.markets:
        symbol, name = settings.symbol, settings.market.name
        try:
            source = Recorded(fetch(settings))
        except VolmonError as error:
            absent[symbol] = Absent(name, str(error))
            continue
        if _days_within(crisis, source):
            prices[symbol] = source
        else:
            days = source.read().bars["close"].dropna().index
            absent[symbol] = Absent(name, span=(days[0].date(), days[-1].date()))
    return prices, absent


def _cause(absent: Absent) -> str:
    if absent.span:
        return f"{absent.name} has {absent.span[0]} to {absent.span[1]}"
    return f"{absent.name} failed: {absent.error}"


def _without(config: Config, symbols: Collection[str]) -> Config:
    markets = tuple(
        market.model_copy(update={"fallback": None})  # a recording is never late
        for market in config.markets
        if market.symbol not in symbols
    )
    lead = None if config.lead in symbols else config.lead
    return portfolios_without(config, symbols).model_copy(update={"markets": markets, "lead": lead})


def _days_within(crisis: Crisis, source: Recorded) -> list[date]:
    days = pd.DatetimeIndex(source.read().bars["close"].dropna().index).date
    return [day for day in days if crisis.start <= day <= crisis.end]


def _after_the_closes(config: Config, day: date) -> Moment:
    # The last day to end anywhere that Yahoo quotes is Chicago's, at 06:00 UTC in winter.
    ended_at = datetime.combine(day + timedelta(days=1), time(6), UTC)
    due_at = ended_at + max(map(config.delay_of, config.markets))
    return Moment(min(due_at, datetime.now(UTC)), as_of=day)
