"""Bars and earnings dates from Yahoo, through yfinance, whose defaults hide every failure."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from json import JSONDecodeError
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from volmon.errors import FetchError, NotAskedError, UnknownSymbolError
from volmon.market.announcements import EARNINGS, NEW_YORK, Announcement
from volmon.prices.bars import adjust
from volmon.prices.traded import Traded
from volmon.sources.source import Reading, Source, SourceProfile

if TYPE_CHECKING:
    from tenacity import RetryCallState

# yfinance's "max" reaches back 99 years, which misses the start of the S&P 500.
_FIRST_DAY = date(1927, 1, 1)
_ATTEMPTS = 4  # with waits of 1, 2 and 4 seconds
# When this many markets in a row use up their attempts, Yahoo is down and waiting will not help.
_OUTAGE = 2
_TIMEOUT_SECONDS = 10.0  # for each request; one attempt can make several
_OVERDUE_TIMEOUT_SECONDS = 2.0
_PAUSE_WHEN_LIMITED = timedelta(minutes=30)  # yfinance does not pass on Retry-After
_EARNINGS_SECONDS = 120.0  # for all of a run's shares
_MOST_EARNINGS = 100  # all that Yahoo gives at once
_ESTIMATE_IS_WITHIN = timedelta(weeks=1)

_cache_is_placed = False


class _TransientError(FetchError):
    """A failure that may pass within seconds."""


class Yahoo:
    """One run's downloads, which share one time budget. Fetch from one thread at a time.

    Once the budget is spent, each remaining market gets a single short attempt, or none if Yahoo
    is down. After a rate limit, no market gets any.
    """

    def __init__(
        self,
        cache_dir: Path | None = None,
        budget_seconds: float = 120,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self._cache_dir = cache_dir
        self._seconds_left = budget_seconds
        self._sleep = sleep
        self._failures_in_a_row = 0
        self._rate_limit: FetchError | None = None
        self._known: set[str] = set()  # symbols that Yahoo has had prices for
        self._shares: set[str] = set()  # those whose prices said so in this run
        self._earnings_seconds = _EARNINGS_SECONDS

    def fetch(self, symbol: str, start: date | None) -> Reading:
        """The bars from `start`, or the whole history. Raises FetchError if there are none."""
        if self._rate_limit:
            raise self._rate_limit
        if start:
            self._known.add(symbol)
        if self._seconds_left <= 0 and self._failures_in_a_row >= _OUTAGE:
            raise FetchError("Yahoo kept failing until the time for fetching ran out; try later")
        from tenacity import Retrying, retry_if_exception_type, wait_exponential

        retrying = Retrying(
            retry=retry_if_exception_type(_TransientError),
            wait=wait_exponential(),
            stop=self._should_give_up,
            sleep=self._wait,
            reraise=True,
        )
        try:
            reading = retrying(self._attempt, symbol, start or _FIRST_DAY)
        except _TransientError:
            self._failures_in_a_row += 1
            raise
        except FetchError as error:
            self._rate_limit = error if error.retry_after else None
            raise
        self._failures_in_a_row = 0
        return replace(reading, is_whole=start is None)

    def earnings(self, symbol: str) -> tuple[Announcement, ...] | None:
        """None unless its prices have just shown it to be a share. Raises FetchError."""
        if symbol not in self._shares:
            return None
        if self._rate_limit or self._earnings_seconds <= 0:
            raise NotAskedError("Yahoo was failing or slow, and is yet to be asked")
        began = time.monotonic()
        try:
            dates = _earnings(symbol)
        except Exception as error:
            self._earnings_seconds = 0  # more requests might get the next prices refused
            raise FetchError(str(_explain(error, symbol, is_known=True))) from None
        self._earnings_seconds -= time.monotonic() - began
        if not dates:  # which is also what an error page gives
            raise FetchError("Yahoo listed none")
        return dates

    def _should_give_up(self, state: "RetryCallState") -> bool:
        attempts = 1 if self._failures_in_a_row >= _OUTAGE else _ATTEMPTS
        return state.attempt_number >= attempts or state.upcoming_sleep >= self._seconds_left

    def _wait(self, seconds: float) -> None:
        self._seconds_left -= seconds
        self._sleep(seconds)

    def _attempt(self, symbol: str, start: date) -> Reading:
        timeout = min(_TIMEOUT_SECONDS, max(self._seconds_left, _OVERDUE_TIMEOUT_SECONDS))
        began = time.monotonic()
        try:
            history, about = _history(symbol, start, timeout, self._cache_dir)
        except Exception as error:  # yfinance lets anything through, down to a KeyError
            # Its messages can quote a URL with the session's crumb, so none is passed on.
            raise _explain(error, symbol, is_known=symbol in self._known) from None
        finally:
            self._seconds_left -= time.monotonic() - began
        if about.get("instrumentType") == "EQUITY":
            self._shares.add(symbol)
        return replace(_as_reading(history, symbol), currency=about.get("currency"))


@dataclass(frozen=True)
class YahooSource(Source):
    symbol: str
    yahoo: Yahoo

    profile = SourceProfile(is_blank_overnight=True)

    @property
    def label(self) -> str:
        return f"{self.symbol} on Yahoo"

    def read(self, start: date | None = None) -> Reading:
        return self.yahoo.fetch(self.symbol, start)

    def earnings(self) -> tuple[Announcement, ...] | None:
        return self.yahoo.earnings(self.symbol)


def _history(
    symbol: str, start: date, timeout: float, cache_dir: Path | None
) -> tuple[pd.DataFrame, Mapping[str, str]]:
    """The bars, and what Yahoo says of them."""
    import yfinance
    from yfinance.data import YfData

    # Moving the cache after its first use would break it for the rest of the process.
    global _cache_is_placed
    if cache_dir and not _cache_is_placed:
        yfinance.set_tz_cache_location(str(cache_dir))
    _cache_is_placed = True

    # Failed replies are memoised too, so a retry would otherwise fail without asking.
    YfData.cache_get.cache_clear()
    with _raising_quietly():
        # No `end`, which would memoise the reply. No `session`: the process's own is kept.
        ticker = yfinance.Ticker(symbol)
        history = ticker.history(
            start=start.isoformat(), auto_adjust=False, actions=True, keepna=True, timeout=timeout
        )
        return history, ticker.history_metadata


def _earnings(symbol: str) -> tuple[Announcement, ...]:
    """One page lists the dates, and another says whether the next is only an estimate."""
    import yfinance

    with _raising_quietly():
        ticker = yfinance.Ticker(symbol)
        table = _unless_garbled(lambda: ticker.get_earnings_dates(limit=_MOST_EARNINGS))
        coming = _unless_garbled(lambda: ticker.calendar) or {}
    stamps = [] if table is None else table.index.tz_convert(NEW_YORK).unique()
    # Midnight stands for an hour that is not known.
    dates = [
        Announcement(EARNINGS, at.date(), at.time() if at.hour else None, NEW_YORK) for at in stamps
    ]
    if days := coming.get("Earnings Date"):
        first, last = min(days), max(days)
        start, end = first - _ESTIMATE_IS_WITHIN, last + _ESTIMATE_IS_WITHIN
        others = [each for each in dates if not start <= each.day <= end]
        if first < last:
            dates = [*others, Announcement(EARNINGS, first, until=last)]
        elif coming.get("Is Earnings Date Estimate"):
            dates = [*others, Announcement(EARNINGS, start, until=end)]
        elif others == dates:
            dates.append(Announcement(EARNINGS, first))
    return tuple(dates)


def _unless_garbled(read: Callable[[], Any]) -> Any:
    """Either page alone is worth having, but a refusal or a silence ends the attempt."""
    from yfinance.exceptions import YFRateLimitError

    try:
        return read()
    except Exception as error:
        is_silence = isinstance(error, OSError) and "HTTP" not in type(error).__name__
        if is_silence or isinstance(error, YFRateLimitError):
            raise
        return None


@contextmanager
def _raising_quietly() -> Iterator[None]:
    """Make yfinance raise instead of log, and then restore it for a caller who uses it too."""
    from yfinance import config

    logger = logging.getLogger("yfinance")
    hidden, disabled = config.debug.hide_exceptions, logger.disabled
    config.debug.hide_exceptions, logger.disabled = False, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        config.debug.hide_exceptions, logger.disabled = hidden, disabled


def _as_reading(history: pd.DataFrame, symbol: str) -> Reading:
    if history.empty or not np.isfinite(history["Close"]).any():
        raise _TransientError(f"Yahoo sent no prices for {symbol}; try again later")
    stamps = pd.DatetimeIndex(history.index)
    # Dropping the zone keeps the exchange's own date. Converting to UTC first would not.
    days = stamps.tz_localize(None).normalize().as_unit("us").rename("date")
    table = history.rename(columns=str.lower).set_axis(days)
    understood = (("Format", f"Yahoo Finance, adjusted; dates in {stamps.tz}"),)
    ratios = table["stock splits"].to_numpy()
    splits = dict(zip(days[ratios > 0].date, ratios[ratios > 0].tolist(), strict=True))
    bars = adjust(table, table["adj close"])
    traded = Traded.of(days, table["close"], table["adj close"])
    return Reading(bars, understood, time_zone=str(stamps.tz), splits=splits, traded=traded)


def _explain(error: Exception, symbol: str, is_known: bool) -> FetchError:
    from yfinance import exceptions

    status = getattr(getattr(error, "response", None), "status_code", None)
    reason = str(getattr(error, "yahoo_reason", None)).lower()
    if isinstance(error, exceptions.YFRateLimitError):
        return FetchError(
            "Yahoo is limiting requests (HTTP 429); try again later", _PAUSE_WHEN_LIMITED
        )
    # An unknown symbol has no time zone. yfinance says so, or its second look-up is refused.
    unknown = isinstance(error, exceptions.YFTzMissingError) or status in (401, 404)
    unknown = unknown or "no data found" in reason
    if unknown and not is_known:  # Yahoo now and then says the same of a symbol that it has
        return UnknownSymbolError(
            f"Yahoo has no prices for {symbol}; check the symbol on Yahoo Finance"
        )
    if unknown or isinstance(error, exceptions.YFPricesMissingError | KeyError):
        problem = f"Yahoo sent no prices for {symbol}"
    elif isinstance(error, JSONDecodeError | exceptions.YFDataException) or (status or 0) >= 400:
        problem = "Yahoo sent an error page instead of prices"
    elif isinstance(error, OSError):
        problem = f"the connection to Yahoo failed ({type(error).__name__})"
    else:
        problem = f"Yahoo's reply could not be read ({type(error).__name__})"
    return _TransientError(f"{problem}; try again later")
