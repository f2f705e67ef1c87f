"""A run that would only repeat the last one asks its sources, and then does no more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel

from volmon.alerts.alert import Delivery
from volmon.config import Config
from volmon.fingerprint import digest
from volmon.market.timetable import Moment
from volmon.report.terminal import Cells
from volmon.sources.settings import MarketSettings, SourceSettings
from volmon.sources.source import Reading, Source
from volmon.store.runs import Run
from volmon.store.state import Store
from volmon.workflows.diary import Diary
from volmon.workflows.memo import Memo, contents
from volmon.workflows.monitoring.fetching import Fetch, refresh
from volmon.workflows.monitoring.pacing import asking
from volmon.workflows.monitoring.watch import Watch, load_watches


@dataclass(frozen=True)
class Inputs:
    """Noted before a run reads them, so that an edit during the run counts as news."""

    markets: Sequence[MarketSettings]
    settings: str
    files: dict[str, str | None]

    @classmethod
    def of(cls, config: Config, store: Store) -> "Inputs":
        files = contents(_files(config))
        if config.portfolios:
            from volmon.workflows.stated import with_added_markets

            config = with_added_markets(config, store)
            files |= contents(path for path in _files(config) if str(path) not in files)
        return cls(config.markets, digest([*_values(config)]), files)


@dataclass(frozen=True)
class Repeated:
    """The result of a run that had nothing to do."""

    cells: Cells
    unsent: list[str]
    notes: tuple[str, ...]
    deliveries: Sequence[Delivery] = ()
    problems: tuple[str, ...] = ()
    message: None = None


def rerun(
    config: Config, store: Store, moment: Moment, fetch: Fetch, inputs: Inputs
) -> Repeated | None:
    """Returns None, having stored no price, unless it is sure that there is nothing to do."""
    memo = Memo.recall(config.state_dir, config.origin, moment.now, moment.as_of)
    if memo is None or memo.settings != inputs.settings:
        return None
    watches = []
    for before in load_watches(config, inputs.markets, store, moment):
        watches.append(after := _ask(before, fetch))
        is_trading = config.intraday_minutes and after.unfinished is not None
        if after.prices.unsaved or is_trading or _said(after) != _said(before):
            return None

    diary = Diary(config.announcements, store.date_lists.load(), moment.now)
    if diary.learn(inputs.markets, fetch, store):
        return None

    run = Run(moment.now, moment.as_of, (), "")
    with store.transaction():
        for watch in watches:
            store.markets.save_record(watch.record)
            store.prices.save(watch.record.symbol, watch.prices)
        store.runs.add(run)
    status = memo.status | {"last_run": str(run), "last_good_run": str(run)}
    replace(memo, status=status, span=[moment.now.timestamp(), memo.span[1]]).save(config.state_dir)
    notes = tuple(f"{each.market.name}: {each.pause_note}" for each in watches if each.pause_note)
    return Repeated(status["cells"], memo.unsent, notes)


class Replies:
    """What the sources told a `rerun`, so that the run which follows it asks nothing twice."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._heard: dict[tuple[str, date | None], Reading | Exception] = {}

    def noting(self, settings: SourceSettings) -> Source:
        return cast(
            Source, _Noted(self._fetch(settings), digest([*_values(settings)]), self._heard)
        )

    def repeating(self, settings: SourceSettings) -> Source:
        return self.noting(settings) if self._heard else self._fetch(settings)


@dataclass(frozen=True)
class _Noted:
    source: Source
    key: str
    heard: dict[tuple[str, date | None], Reading | Exception]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.source, name)

    def read(self, start: date | None = None) -> Reading:
        if (self.key, start) not in self.heard:
            try:
                self.heard[self.key, start] = self.source.read(start)
            except Exception as error:
                self.heard[self.key, start] = error
        if isinstance(reply := self.heard[self.key, start], Exception):
            raise reply
        return reply


def _ask(watch: Watch, fetch: Fetch) -> Watch:
    """The fingerprint has shown a file to be as it was, so it is not read again."""
    if not watch.settings.file or watch.settings.fallback:
        return refresh(watch, fetch)
    first = asking(watch.prices.first, fetch(watch.settings), watch.timetable, watch.moment)
    record = replace(watch.record, fetched_at=watch.moment.seen_at)
    return replace(watch, prices=replace(watch.prices, first=first), record=record)


def _said(watch: Watch) -> object:
    """All that its sources have said but prices, without when and how often they were asked."""
    prices = watch.prices
    sources = [replace(each, asked_at=None, tries=0) for each in (prices.first, prices.fallback)]
    traded = prices.traded.has_prices, prices.traded.ratios.tobytes()
    return replace(watch.record, fetched_at=None), sources, traded


def _files(config: Config) -> list[Path]:
    """Every file in the settings, under whatever key."""
    folders = config.state_dir, config.output_dir
    return [each for each in _values(config) if isinstance(each, Path) and each not in folders]


def _values(setting: object) -> Iterator[object]:
    if isinstance(setting, BaseModel | tuple | list):
        for each in vars(setting).items() if isinstance(setting, BaseModel) else setting:
            yield from _values(each)
    else:
        yield setting
