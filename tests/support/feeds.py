"""FRED, Cboe, EODHD and the ECB on a loopback port, each in its own layout, with its own errors.

feeds.serve("SP500", bars)
desk.configure([{"symbol": "^GSPC", "fallback": {"url": feeds.local(FRED)}}])
feeds.replies.append(Reply(503))  # for the next request alone
"""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd

FRED = "https://fred.stlouisfed.org/graph/fredgraph.csv?id=SP500"
KEY = "65f0c1a2b3d4e5.98765432"  # EODHD's
FREE_CALLS = 20


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: str | bytes = ""
    headers: dict = field(default_factory=dict)  # None leaves one out
    drip: float = 0  # seconds before each byte, from the status line on


@dataclass
class Feeds:
    origin: str = ""
    requests: list[str] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)  # given first, one to a request
    agents: list[str] = field(default_factory=list)
    eodhd_calls: int = 0
    _series: dict = field(default_factory=dict)

    def serve(self, name, bars):
        """Under the service's own name for it: SP500, VIX, GSPC.INDX or D.USD.EUR.SP00.A."""
        self._series[name] = bars

    def local(self, url):
        """The same path and query, at this stand-in."""
        return self.origin + url.removeprefix(f"https://{urlsplit(url).netloc}")

    def answer(self, target):
        self.requests.append(target)
        if self.replies:
            return self.replies.pop(0)
        url = urlsplit(target)
        folder, _, name = url.path.rpartition("/")
        service = {
            "/graph": self._fred,
            "/api/global/us_indices/daily_prices": self._cboe,
            "/api/eod": self._eodhd,
            "/service/data/EXR": self._ecb,
        }.get(folder)
        return service(name, dict(parse_qsl(url.query))) if service else Reply(404)

    def _fred(self, _, query):
        if (name := query.get("id")) not in self._series:
            return Reply(404, "<!DOCTYPE html><title>Error - St. Louis Fed</title>")
        closes = self._series[name]["close"].asfreq("B").rename(name)  # holidays are empty
        return Reply(body=closes.to_csv(index_label="observation_date", float_format="%.2f"))

    def _cboe(self, file, _):
        if (name := file.removesuffix("_History.csv")) not in self._series:
            return Reply(403, '<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>')
        bars = self._series[name].rename(columns=str.upper)
        table = bars if name == "VIX" else bars["CLOSE"].rename(name)
        text = table.to_csv(index_label="DATE", date_format="%m/%d/%Y", float_format="%.6f")
        return Reply(body=text)

    def _eodhd(self, name, query):
        if query.get("api_token") != KEY:
            return Reply(401, "Unauthenticated")
        self.eodhd_calls += 1
        if self.eodhd_calls > FREE_CALLS:
            return Reply(402, "You exceeded your daily API requests limit.")
        if name not in self._series:
            return Reply(404, "Ticker Not Found.")
        bars = self._series[name].rename(columns=str.title)
        table = bars.assign(Adjusted_close=bars["Close"], Volume=0)
        return Reply(body=table.to_csv(index_label="Date", float_format="%.4f"))

    def _ecb(self, name, query):
        if query.get("format") != "csvdata":
            return Reply(406)
        if name not in self._series:
            return Reply(404)
        closes = self._series[name]["close"]
        parts = ["FREQ", "CURRENCY", "CURRENCY_DENOM", "EXR_TYPE", "EXR_SUFFIX"]
        key = {"KEY": f"EXR.{name}", **dict(zip(parts, name.split("."), strict=True))}
        table = pd.DataFrame(key | {"TIME_PERIOD": closes.index, "OBS_VALUE": closes.round(4)})
        return Reply(body=table.to_csv(index=False))


@contextmanager
def serve_feeds(tls=None):
    """A running stand-in; over HTTPS, if given a server's SSL context."""
    feeds, stopping = Feeds(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            feeds.agents.append(self.headers["User-Agent"])
            reply = feeds.answer(self.path)
            body = reply.body.encode() if isinstance(reply.body, str) else reply.body
            headers = {"Content-Length": len(body), **reply.headers}
            lines = [f"{name}: {value}\r\n" for name, value in headers.items() if value is not None]
            sent = f"HTTP/1.0 {reply.status} -\r\n{''.join(lines)}\r\n".encode() + body
            with suppress(OSError):  # the client gave up
                for part in [bytes([byte]) for byte in sent] if reply.drip else [sent]:
                    stopping.wait(reply.drip)
                    self.wfile.write(part)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        feeds.origin = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield feeds
        finally:
            stopping.set()
            server.shutdown()
