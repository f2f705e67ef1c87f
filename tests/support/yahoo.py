"""Yahoo's chart API and earnings pages on a loopback port, for the real yfinance to talk to.

In this process::

    with serve_yahoo() as yahoo:
        yahoo.serve("^N225", bars, zone="Asia/Tokyo")
        yahoo.fail("^GSPC", RATE_LIMITED, times=2)

In another, run `yahoo.command("run", "--config", path)`, which is
`python tests/support/yahoo.py PORT run --config path`.
"""

import json
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import pandas as pd
import yfinance
from curl_cffi import CurlOpt, requests
from yfinance import base, cache
from yfinance.data import SingletonMeta, YfData

CRUMB = "s3cretCrumb"


@dataclass(frozen=True)
class Reply:
    status: int
    body: str
    hangs_up: bool = False  # halfway through the body
    delay: float = 0  # seconds


@dataclass(frozen=True, eq=False)
class Listing:
    """One symbol's history. As on Yahoo, the bars already allow for splits, but not dividends."""

    bars: pd.DataFrame  # an `adjusted_close` column overrides the one that dividends give
    zone: str = "America/New_York"
    instrument: str = "INDEX"
    currency: str = "USD"
    dividends: dict = field(default_factory=dict)  # the amount, by ex-date
    splits: dict = field(default_factory=dict)  # new shares per old, by date
    live: float | None = None  # the price now, sent as a second row for the last day

    def seconds(self, days):
        """A share or index is stamped at its open, and a round-the-clock market at midnight."""
        hours = 9.5 if self.instrument in ("INDEX", "EQUITY") else 0
        local = pd.DatetimeIndex(days) + pd.Timedelta(hours=hours)
        return local.tz_localize(self.zone).as_unit("s").asi8

    def reply(self, first=-np.inf, end=np.inf):
        """The rows and events from the second `first` until `end`."""
        rows = self._adjusted().set_axis(self.seconds(self.bars.index))
        if self.live is not None:
            so_far = rows[-1:].assign(close=self.live, adjusted_close=self.live)
            rows = pd.concat([rows, so_far.set_axis(so_far.index + 3 * 3600 + 17)])
        rows = rows[(rows.index >= first) & (rows.index < end)]

        def column(name):
            values = rows[name] if name in rows else np.full(len(rows), np.nan)
            return [None if value != value else value for value in values.tolist()]

        def events(by_day, describe):
            dated = zip(self.seconds(list(by_day)).tolist(), by_day.values(), strict=True)
            return {at: {"date": at, **describe(size)} for at, size in dated if first <= at < end}

        quote = {name: column(name) for name in ("open", "high", "low", "close", "volume")}
        result = {
            "meta": {
                "currency": self.currency,
                "instrumentType": self.instrument,
                "exchangeTimezoneName": self.zone,
            },
            "timestamp": rows.index.tolist(),
            "events": {
                "dividends": events(self.dividends, lambda amount: {"amount": amount}),
                "splits": events(self.splits, lambda new: {"numerator": new, "denominator": 1}),
            },
            "indicators": {
                "quote": [quote if len(rows) else {}],
                "adjclose": [{"adjclose": column("adjusted_close")}],
            },
        }
        return Reply(200, json.dumps({"chart": {"result": [result], "error": None}}))

    def _adjusted(self):
        """Each dividend scales the earlier closes by its share of the last of them."""
        if "adjusted_close" in self.bars:
            return self.bars
        close = self.bars["close"]
        factor = np.ones(len(close))
        for day, amount in self.dividends.items():
            if (earlier := close.index < pd.Timestamp(day)).any():
                factor[earlier] *= 1 - amount / close[earlier].iloc[-1]
        return self.bars.assign(adjusted_close=close * factor)


def chart_reply(bars):
    return Listing(bars).reply()


def day_late(bars):
    """A currency as Yahoo has it since 2010: a close is its day's open, the day before's close."""
    opens = bars["close"].shift().fillna(bars["close"])
    late = bars.assign(open=opens, close=opens)
    if "high" in bars:
        late = late.assign(high=bars["high"].clip(lower=opens), low=bars["low"].clip(upper=opens))
    return pd.concat([bars[:"2009"], late["2010":]])


def _listing_of(symbol):
    """The kind of instrument and the usual zone, as the symbol's ending tells."""
    for ending, profile in {
        "=X": ("CURRENCY", "Europe/London"),
        "=F": ("FUTURE", "America/New_York"),
        "-USD": ("CRYPTOCURRENCY", "UTC"),
    }.items():
        if symbol.endswith(ending):
            return profile
    return "INDEX" if symbol.startswith("^") else "EQUITY", "America/New_York"


def earnings_page(symbol, times):
    """The table that yfinance scrapes, newest first. Without dates, the page has no table."""
    figures = ["EPS Estimate", "Reported EPS", "Surprise (%)"]
    headings = ["Symbol", "Company", "Earnings Date", *figures]
    stamps = pd.DatetimeIndex(sorted(times, reverse=True)).tz_localize("America/New_York")
    rows = [[symbol, "A company", f"{at:%B %d, %Y at %-I %p %Z}", 1.5, "-", "-"] for at in stamps]
    table = pd.DataFrame(rows, columns=headings).to_html(index=False) if rows else ""
    return Reply(200, f"<html><body>{table}</body></html>")


def calendar_reply(days, is_estimate):
    """quoteSummary's `calendarEvents`: the next date, or the two ends of an estimate."""
    seconds = [int(pd.Timestamp(f"{day} 21:00", tz="UTC").timestamp()) for day in days]
    events = {"earnings": {"earningsDate": seconds, "isEarningsDateEstimate": is_estimate}}
    return Reply(200, json.dumps({"quoteSummary": {"result": [{"calendarEvents": events}]}}))


def error_reply(status, description):
    error = {"code": str(status), "description": description}
    return Reply(status, json.dumps({"chart": {"result": None, "error": error}}))


EMPTY = chart_reply(pd.DataFrame({"close": []}, index=pd.DatetimeIndex([])))
NOT_FOUND = error_reply(404, "No data found, symbol may be delisted")
RATE_LIMITED = Reply(429, "Too Many Requests")
SERVER_ERROR = Reply(503, "<html><h1>Service Unavailable</h1></html>")


@dataclass(frozen=True)
class Request:
    path: str
    symbol: str | None = None  # for a chart
    start: pd.Timestamp | None = None  # for a history, as against yfinance's look-up of the zone


@dataclass
class _Failure:
    reply: Reply
    requests_left: float


@dataclass
class YahooStandIn:
    port: int = 0
    requests: list[Request] = field(default_factory=list)
    _markets: dict = field(default_factory=dict)
    _failures: dict = field(default_factory=dict)
    _earnings: dict = field(default_factory=dict)  # the two replies, by symbol
    asked_for_earnings: list[str] = field(default_factory=list)

    def serve(self, symbol, bars, zone=None, *, as_recorded=False, is_fund=False, **listing):
        """Answer with these bars from now on, which ends any failure. See `Listing` for the rest.

        A currency's closes are made a day late, unless the bars are as recorded from Yahoo.
        """
        instrument, usual_zone = _listing_of(symbol)
        if instrument == "CURRENCY" and not as_recorded:
            bars = day_late(bars)
        instrument = "ETF" if is_fund else instrument
        self._markets[symbol] = Listing(bars, zone or usual_zone, instrument, **listing)
        self._failures.pop(symbol, None)

    def fail(self, symbol, reply, times=float("inf")):
        """Give this reply to the next `times` attempts to download the symbol's history."""
        # yfinance repeats a request at once when the status is an error.
        self._failures[symbol] = _Failure(reply, times * (2 if reply.status >= 400 else 1))

    def serve_earnings(self, symbol, times, coming=(), *, is_estimate=False):
        """`times` are in New York. `coming` is what the calendar says of the next date."""
        self._earnings[symbol] = earnings_page(symbol, times), calendar_reply(coming, is_estimate)

    def fail_earnings(self, symbol, reply):
        self._earnings[symbol] = reply, reply

    def downloads(self, symbol=None):
        """The requests for a history, of one symbol or all."""
        return [r for r in self.requests if r.start is not None and symbol in (None, r.symbol)]

    def command(self, *arguments):
        """The command line for `volmon ARGUMENTS` in another process, from any folder."""
        return [sys.executable, "-P", __file__, str(self.port), *map(str, arguments)]

    def answer(self, target):
        url = urlsplit(target)
        folder, _, name = unquote(url.path).rpartition("/")
        query = dict(parse_qsl(url.query))
        if url.path == "/calendar/earnings" or query.get("modules") == "calendarEvents":
            symbol = query["symbol"]
            unlisted = earnings_page(symbol, []), calendar_reply([], False)
            page, calendar = self._earnings.get(symbol, unlisted)
            self.asked_for_earnings += [] if "modules" in query else [symbol]
            return calendar if "modules" in query else page
        if not folder.endswith("/finance/chart"):
            self.requests.append(Request(url.path))
            return Reply(200, CRUMB) if name == "getcrumb" else Reply(404, "<html></html>")

        first, end = (int(query[key]) if key in query else None for key in ("period1", "period2"))
        start = None if first is None else pd.Timestamp(first, unit="s", tz="UTC")
        self.requests.append(Request(url.path, name, start))
        failure = self._failures.get(name)
        # yfinance keeps a zone for good, so its look-up fails only for a symbol never served.
        if failure and failure.requests_left > 0 and (start or name not in self._markets):
            failure.requests_left -= 1
            return failure.reply
        if name not in self._markets:
            return NOT_FOUND
        listing = self._markets[name]
        if first is None:
            return replace(listing, bars=listing.bars[-1:]).reply()
        # Up to now means up to the last bar, since a test's present may be in any year.
        return listing.reply(first, end if end < time.time() - 60 else np.inf)


class _LoopbackSession(requests.Session):
    """Keeps only the path and query of each URL, so no request can leave this machine."""

    def __init__(self, port):
        super().__init__(trust_env=False, curl_options={CurlOpt.NOPROXY: "*"})
        self._origin = f"127.0.0.1:{port}"

    def request(self, method, url, **options):
        local = urlsplit(url)._replace(scheme="http", netloc=self._origin).geturl()
        return super().request(method, local, **options | {"allow_redirects": False})


@contextmanager
def route_yfinance(port):
    """Give yfinance a loopback session and empty caches. The session stays afterwards."""
    SingletonMeta._instances.pop(YfData, None)
    YfData(session=_LoopbackSession(port))
    base._tz_info_fetch_ctr = 0
    with tempfile.TemporaryDirectory() as folder:
        yfinance.set_tz_cache_location(folder)
        cache._TzCacheManager._tz_cache = cache._CookieCacheManager._Cookie_cache = None
        yield


@contextmanager
def serve_yahoo():
    """A running stand-in, with this process's yfinance routed to it."""
    yahoo = YahooStandIn()
    stopping = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = yahoo.answer(self.path)
            stopping.wait(reply.delay)
            body = reply.body.encode()
            with suppress(ConnectionError):  # the client timed out, or was killed
                self.send_response(reply.status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if reply.hangs_up else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        yahoo.port = server.server_port
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with route_yfinance(yahoo.port):
                yield yahoo
        finally:
            stopping.set()
            server.shutdown()


if __name__ == "__main__":
    from volmon.cli import main

    with route_yfinance(int(sys.argv.pop(1))):
        sys.argv[0] = "volmon"
        sys.exit(main())
