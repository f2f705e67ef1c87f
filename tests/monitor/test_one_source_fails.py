"""Whatever happens to one source, the other markets' alerts go out."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from tests.support.desk import sp500
from tests.support.drip import serve_drip
from tests.support.feeds import FRED

pytestmark = pytest.mark.usefixtures("undrawn")

CRASH = "2008-09-15"


class _Socks(BaseRequestHandler):
    """SOCKS5 without a login, to ports on loopback alone."""

    def handle(self):
        self.request.recv(512)
        self.request.sendall(b"\5\0")
        port = int.from_bytes(self.request.recv(512)[-2:])
        self.server.ports.append(port)
        with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            other = {far: self.request, self.request: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def serve_socks():
    with ThreadingTCPServer(("127.0.0.1", 0), _Socks) as server:
        server.ports, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def _desk(desk, feeds, web, monkeypatch):
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("BEAT", f"http://{web.address}/id")
    feeds.serve("SP500", sp500())
    desk.save(sp500())
    markets = [{"symbol": "WEB", "url": feeds.local(FRED)}, {"symbol": "A", "file": "prices.csv"}]
    desk.configure(markets, alerts={"heartbeat_url_env": "BEAT"})


def shocked(desk):
    return {alert.symbol for alert in desk.alerts("shock")}


def test_prices_and_the_heartbeat_go_through_a_socks_proxy(desk, web, monkeypatch):
    with serve_socks() as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        result = desk.run(CRASH)

    assert (result.status, shocked(desk), web.paths) == (0, {"WEB", "A"}, ["/id"])
    assert len(proxy.ports) == 2


@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
def test_a_proxy_that_does_not_work_fails_only_what_needs_it(desk, monkeypatch, scheme):
    with serve_drip(b"not SOCKS") as port:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:hunter2@127.0.0.1:{port}")
        result = desk.run(CRASH)

    assert (result.status, shocked(desk)) == (1, {"A"})
    assert "proxy" in result.err
    assert "hunter2" not in result.err
    assert "The heartbeat in BEAT" in desk.volmon("status", "--as-of", CRASH).out


def test_an_error_that_nobody_foresaw_fails_one_market_and_is_not_quoted(desk, web, monkeypatch):
    def fail(*_):
        raise ImportError("at ?key=hunter2")

    monkeypatch.setattr("volmon.sources.web.Web.download", fail)

    result = desk.run(CRASH)

    assert (result.status, shocked(desk), web.paths) == (1, {"A"}, ["/id/fail"])
    assert "ImportError" in result.err
    assert "hunter2" not in result.err
