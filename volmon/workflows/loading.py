"""Any source into checked bars."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from volmon.errors import InputError
from volmon.market.calendars import weekday_calendar
from volmon.market.identity import Market, describe_market
from volmon.market.kinds import SeriesKind
from volmon.market.timetable import DELAY_MINUTES
from volmon.prices.bars import CheckedBars, finished_bars
from volmon.prices.checks.check import check_bars
from volmon.sources.addresses import is_url
from volmon.sources.announcements import Place
from volmon.sources.choosing import SourceLike, Sources
from volmon.sources.options import FILE_SUFFIXES, ReadOptions
from volmon.sources.settings import MarketSettings
from volmon.sources.source import Reading
from volmon.text import one_line
from volmon.workflows.diary import Diary


@dataclass(frozen=True, eq=False)
class LoadedSeries:
    market: Market
    label: str  # its source's
    reading: Reading
    checked: CheckedBars
    notice: str = ""  # about its earnings dates

    @property
    def summary(self) -> str:
        """What was skipped, dropped or doubted, in one line; nothing when all was fine."""
        return "; ".join(filter(None, [self.reading.summary, self.checked.summary]))


def load_series(
    given: "SourceLike | MarketSettings",
    options: ReadOptions | None = None,
    calendar: str | None = None,
    *,
    name: str | None = None,
    history_from: date | None = None,
    as_of: date | None = None,
    sources: Sources | None = None,
    diary: Diary | None = None,
    earnings: Place | None = None,
) -> LoadedSeries:
    """Read and check one series, as if it had no bars before `history_from` or after `as_of`.

    Series that share `sources` stop together at a rate limit. Without a `diary`, only the
    packaged announcements are known. Raises InputError, or FetchError when a feed fails.
    """
    options = options or ReadOptions()
    market, source = (sources or Sources()).identify(given, options, calendar)
    if name:
        kind = options.kind or (None if market.kind is SeriesKind.PRICE else market.kind)
        named = describe_market(one_line(name), calendar=market.calendar, kind=kind, from_file=True)
        market = replace(named, region=named.region or market.region)
    reading = source.read()
    if not source.profile.rows_are_final:
        reading = _finished(reading, market)
    raw, splits = reading.bars, dict(reading.splits)
    if isinstance(given, MarketSettings):
        raw, splits = _emptied(reading, given.ignore), splits | given.known_splits
    if history_from and (raw := raw.loc[pd.Timestamp(history_from) :]).empty:
        raise InputError(f"no prices from {history_from} on; choose an earlier --history-from")
    if as_of and (raw := raw.loc[: pd.Timestamp(as_of)]).empty:
        raise InputError(f"no prices up to {as_of}; choose a later --as-of")
    is_stated = (given if isinstance(given, MarketSettings) else options).kind is not None
    try:
        reading.require_kind(market, is_stated=is_stated)
        checked = check_bars(
            raw, market.trading_calendar, market.kind, splits, is_kind_stated=is_stated
        )
    except InputError as error:
        raise InputError(f"{source.label}: {error}") from None
    earnings = earnings or (given.earnings if isinstance(given, MarketSettings) else None)
    if diary:
        diary.read([earnings])
        diary.ask_for_earnings({} if earnings else {market.symbol: source})
    diary, zone = diary or Diary(stored={}), reading.time_zone or options.time_zone
    checked = replace(checked, schedule=diary.schedule(market, earnings, zone))
    notice = diary.notice(market, earnings, checked.next_day) if len(checked.frame) else ""
    return LoadedSeries(market, source.label, reading, checked, notice)


def _emptied(reading: Reading, days: Iterable[date]) -> pd.DataFrame:
    """The bars as they would be had the rows of these days been left empty."""
    bars = reading.bars.copy()
    emptied = bars.index.isin(pd.to_datetime(list(days)))
    if reading.is_compounded:  # the later closes carry those days' returns
        growth = bars["close"] / bars["close"].ffill().shift()
        bars["close"] /= growth.where(emptied).fillna(1.0).cumprod()
    bars[emptied] = np.nan
    return bars


def _finished(reading: Reading, market: Market) -> Reading:
    calendar = market.trading_calendar or weekday_calendar(reading.time_zone or "UTC")
    delay = timedelta(minutes=DELAY_MINUTES)
    bars = finished_bars(reading.bars, calendar, datetime.now(UTC), delay)
    if len(bars) == len(reading.bars):
        return reading
    left_out = ("Left out", f"{reading.bars.index[-1]:%Y-%m-%d}, not yet final")
    return replace(reading, bars=bars, understood=(*reading.understood, left_out))


def expand_sources(sources: Iterable[str | Path]) -> list[str]:
    """The sources in order, each folder replaced by the price files directly inside it."""
    expanded = []
    for source in sources:
        is_folder = not is_url(str(source)) and Path(source).is_dir()
        expanded += _price_files(Path(source)) if is_folder else [str(source)]
    return list(dict.fromkeys(expanded))


def _price_files(folder: Path) -> list[str]:
    files = [
        str(path)
        for path in sorted(folder.glob("*"))
        # Excel's lock files start with ~$.
        if path.suffix.lower() in FILE_SUFFIXES and not path.name.startswith((".", "~$"))
    ]
    if not files:
        raise InputError(
            f"{one_line(str(folder))} holds no price files; they end in {', '.join(FILE_SUFFIXES)}"
        )
    return files
