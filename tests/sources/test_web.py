"""URL sources, against loopback stand-ins."""

import asyncio
import gzip
import logging
import re
import ssl
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import httpx
import pandas as pd
import pytest
import trustme
import yaml

import volmon
from tests.support.desk import sp500
from tests.support.feeds import FRED, FREE_CALLS, KEY, Reply, serve_feeds
from tests.support.tables import BARS
from volmon.config import Config
from volmon.errors import FetchError, InputError
from volmon.sources import web
from volmon.sources.addresses import Address
from volmon.sources.choosing import Sources
from volmon.sources.settings import MarketSettings
from volmon.sources.tables import limits

EODHD = "https://eodhd.com/api/eod/GSPC.INDX?fmt=csv&api_token=${EODHD_KEY}"
CSV = BARS.to_csv()
DOCS = (Path(__file__).parents[2] / "docs/sources.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("EODHD_KEY", KEY)


def read(feeds, url=EODHD, sources=None, **settings):
    market = MarketSettings.of(symbol="MINE", url=feeds.local(url), **settings)
    return (sources or Sources())(market).read()


def failure(feeds, *replies, **settings):
    feeds.replies += replies
    with pytest.raises(FetchError) as caught:
        read(feeds, **settings)
    return caught.value


def recipe(host):
    """The documented market that names this host, as its own source or as its fallback."""
    (block,) = re.findall(r"## Recipes.*?```yaml\n(.*?)```", DOCS, re.DOTALL)
    markets = Config.of(**yaml.safe_load(block)).markets
    sources = [each for market in markets for each in (market, market.fallback) if each]
    (settings,) = (each for each in sources if host in (each.url or ""))
    return settings


@pytest.mark.parametrize(
    ("host", "name", "has_range", "unknown"),
    [
        ("fred.stlouisfed.org", "SP500", False, "HTTP 404: there is no such series"),
        ("cboe.com", "VIX", True, "HTTP 403: access was refused"),
        ("eodhd.com", "GDAXI.INDX", True, "HTTP 404: there is no such series"),
        ("ecb.europa.eu", "D.USD.EUR.SP00.A", False, "HTTP 404: there is no such series"),
    ],
)
def test_each_documented_recipe_reads_its_service(feeds, host, name, has_range, unknown):
    settings = recipe(host)
    source = Sources()(settings.model_copy(update={"url": feeds.local(settings.url)}))
    with pytest.raises(FetchError, match=unknown):
        source.read()
    bars = BARS.drop(pd.Timestamp("2023-12-25"))
    feeds.serve(name, bars)

    read = source.read().bars.dropna(how="all").dropna(axis="columns")

    pd.testing.assert_frame_equal(read, bars if has_range else bars[["close"]], check_freq=False)


def test_a_url_is_a_source_even_inside_a_notebooks_event_loop(feeds):
    feeds.serve("SPX", BARS)
    url = feeds.local("https://cboe.com/api/global/us_indices/daily_prices/SPX_History.csv")

    async def cell():
        return volmon.read_prices(url)

    assert asyncio.run(cell())["close"].tolist() == BARS["close"].tolist()


def test_a_wrong_key_and_a_spent_allowance_are_told_apart(feeds, monkeypatch):
    feeds.eodhd_calls = FREE_CALLS
    spent = failure(feeds)
    monkeypatch.setenv("EODHD_KEY", "wrong")
    wrong = failure(feeds)

    assert ("allowance" in str(spent), spent.retry_after) == (True, timedelta(hours=2))
    assert ("key was refused" in str(wrong), wrong.retry_after) == (True, None)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(body="Exceeded the daily hits limit"), "a message.*daily hits limit"),
        (Reply(body='{"Information": "25 requests per day"}'), "JSON.*25 requests"),
        (Reply(body="<html><title>Just a moment</title></html>"), "web page.*Just a moment"),
        (Reply(body="Date,Open,High,Low,Close\n"), "no data rows"),
        (Reply(body=""), "empty"),
        (Reply(body=CSV, headers={"Content-Length": len(CSV) + 50}), "connection failed"),
        (Reply(body=gzip.compress(CSV.encode())[:-20]), "damaged"),
        (Reply(206, CSV), "HTTP 206"),
        (Reply(304), "HTTP 304"),
        (Reply(302, headers={"Location": "file:///prices.csv"}), "not valid"),
        (Reply(302, headers={"Location": "http://127.0.0.1:99999/"}), "not valid"),
    ],
)
def test_a_reply_that_is_not_the_prices_is_a_failure(feeds, reply, words):
    assert re.search(words, str(failure(feeds, reply)))


def test_a_redirect_to_a_packed_file_is_followed_but_not_for_ever(feeds):
    moved = Reply(301, headers={"Location": "/elsewhere.csv"})
    packed = Reply(body=gzip.compress(CSV.encode()), headers={"Content-Encoding": "gzip"})
    feeds.replies += [moved, packed]

    assert len(read(feeds).bars) == len(BARS)
    assert feeds.requests[-1] == "/elsewhere.csv"
    assert "redirects more than 5 times" in str(failure(feeds, *[moved] * 6))


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body="", headers={"Content-Length": 10**12}),
        Reply(body=CSV * 1000, headers={"Content-Length": None}),
        Reply(body=gzip.compress(CSV.encode() * 1000), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["announced", "unannounced", "packed"],
)
def test_a_download_over_the_size_limit_is_refused(feeds, monkeypatch, reply):
    monkeypatch.setattr(limits, "MAX_BYTES", limits.MEGABYTE)

    assert "download is over the limit of 1 MB" in str(failure(feeds, reply))


def test_a_trickle_meets_the_deadline_and_only_three_in_a_row_condemn_its_host(feeds, monkeypatch):
    monkeypatch.setattr(web, "DEADLINE_SECONDS", 0.5)
    sources, trickle = Sources(), Reply(body=CSV, drip=0.1)
    feeds.serve("SP500", BARS)

    assert "took over 0.5 seconds" in str(failure(feeds, trickle, sources=sources))
    assert read(feeds, FRED, sources).bars["close"].count() == len(BARS)
    for _ in range(3):
        failure(feeds, trickle, sources=sources)
    assert "SP500 at" in str(failure(feeds, url=FRED, sources=sources))
    assert len(feeds.requests) == 5


@pytest.mark.parametrize(
    "reply",
    [
        *map(Reply, [500, 502, 503, 504]),
        Reply(502, headers={"Retry-After": "60"}),
        Reply(body=CSV, headers={"Content-Length": len(CSV) + 50}),
    ],
)
def test_series_that_keep_failing_do_not_starve_their_host_s_others(feeds, reply):
    sources = Sources()
    feeds.serve("SP500", BARS)

    for _ in range(4):
        failure(feeds, reply, sources=sources)

    assert read(feeds, FRED, sources).bars["close"].count() == len(BARS)


def test_the_user_agent_is_the_library_s_own_and_then_volmon(feeds):
    failure(feeds, url=FRED)

    assert feeds.agents == [f"{httpx.Client().headers['User-Agent']} volmon/{volmon.__version__}"]


def test_a_short_retry_after_is_waited_out(feeds):
    feeds.replies += [Reply(429, headers={"Retry-After": "0"}), Reply(body=CSV)]

    assert len(read(feeds).bars) == len(BARS)


@pytest.mark.parametrize(
    ("status", "header", "hours"),
    [(429, "3600", 1), (503, "in three hours", 3), (429, "soon", 2), (429, "9" * 30, 24)],
)
def test_a_long_retry_after_is_passed_on_for_every_market(feeds, status, header, hours):
    if header == "in three hours":
        header = format_datetime(datetime.now(UTC) + timedelta(hours=3), usegmt=True)
    sources = Sources()

    first = failure(feeds, Reply(status, headers={"Retry-After": header}), sources=sources)
    second = failure(feeds, url=FRED, sources=sources)

    assert first.retry_after / timedelta(hours=1) == pytest.approx(hours, abs=0.01)
    assert second.retry_after == first.retry_after
    assert len(feeds.requests) == 1


def test_tls_is_verified_and_never_given_up_for_a_redirect(feeds, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with serve_feeds(context) as secure:
        secure.serve("GSPC.INDX", BARS)
        assert "certificate is not trusted" in str(failure(secure))
        assert secure.requests == []

        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        assert len(read(secure, ca_file=tmp_path / "authority.pem").bars) == len(BARS)
        assert "not a readable PEM" in str(failure(secure, ca_file=tmp_path / "absent.pem"))

        plain = Reply(302, headers={"Location": feeds.local(FRED)})
        assert "unencrypted" in str(failure(secure, plain, ca_file=tmp_path / "authority.pem"))
        assert feeds.requests == []


def test_a_key_is_escaped_and_a_whole_url_is_not(feeds, monkeypatch):
    monkeypatch.setenv("EODHD_KEY", " a+b&c#d\n")
    failure(feeds)
    monkeypatch.setenv("FEED", feeds.local(FRED))
    feeds.serve("SP500", BARS)

    assert feeds.requests[0].endswith("api_token=a%2Bb%26c%23d")
    assert len(Sources()(MarketSettings.of(symbol="A", url="${FEED}")).read().bars) == len(BARS)


def test_a_missing_variable_is_named_before_any_request(feeds, monkeypatch):
    monkeypatch.delenv("EODHD_KEY")

    with pytest.raises(InputError, match="variable EODHD_KEY is not set"):
        read(feeds)
    assert feeds.requests == []


def test_a_key_is_not_sent_unencrypted_beyond_this_machine():
    with pytest.raises(InputError, match="unencrypted"):
        Address("http://example.invalid/prices.csv?key=${EODHD_KEY}").expanded()


def test_no_output_log_or_stored_file_holds_the_key(desk, feeds, caplog, monkeypatch):
    monkeypatch.setattr("volmon.report.charts.market_chart", lambda *_: b"chart")
    caplog.set_level(logging.DEBUG)
    desk.configure([{"symbol": "^GSPC", "url": feeds.local(EODHD)}])
    url = feeds.local(EODHD).replace("${EODHD_KEY}", KEY)  # as a shell hands it over
    feeds.serve("GSPC.INDX", sp500()["2008":])
    feeds.replies += [Reply(302, headers={"Location": f"/api/eod/GSPC.INDX?api_token={KEY}"})]
    results = [desk.run("2008-09-15"), desk.volmon("check", url)]
    assert [result.status for result in results] == [0, 0]

    shouted, cut_short = f"Invalid token {KEY.upper()}", f'{{"error": "{"x" * 140} {KEY}"}}'
    for command, echo in [
        (["run"], shouted),
        (["analyze", url], cut_short),
        (["backtest", url, "--quick"], shouted),
    ]:
        feeds.replies.append(Reply(body=echo))
        results.append(desk.volmon(*command))
        assert "GSPC.INDX at 127.0.0.1" in results[-1].err

    files = [path for folder in ("state", "output") for path in (desk.folder / folder).rglob("*.*")]
    written = [path.read_text("latin-1") for path in files if path.is_file()]
    mailed = [email.get_body(("plain",)).get_content() for email in desk.emails()]
    shown = [caplog.text, *written, *mailed, *(result.out + result.err for result in results)]
    assert desk.alerts("shock")
    assert not any(KEY[:6] in text.lower() for text in shown)


@pytest.mark.parametrize(
    "echo",
    [
        r'{"error": "no key qz\/7j+xw\/9k\u003d"}',
        "No key qz%2f7j%2bxw%2f9k%3d",
        "No key qz%252F7j%252Bxw%252F9k%253D",
        "<html><title>No key qz&#x2F;7j&#43;xw&#x2F;9k&equals;</title></html>",
    ],
)
def test_a_key_is_hidden_however_a_reply_escapes_it(feeds, monkeypatch, echo):
    monkeypatch.setenv("EODHD_KEY", "qz/7j+xw/9k=")

    shown = str(failure(feeds, Reply(body=echo)))

    assert "key ***" in shown
    assert not re.search("qz|7j|xw|9k", shown)
