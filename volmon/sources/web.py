"""Price files from a URL, through httpx."""

import gzip
import logging
import ssl
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from volmon.errors import UNUSABLE_PROXY, FetchError, InputError, VolmonError
from volmon.sources.addresses import Address
from volmon.sources.files import GZIP_SIGNATURE, read_bytes
from volmon.sources.options import ReadOptions
from volmon.sources.source import Reading, Source, SourceProfile
from volmon.sources.tables import limits
from volmon.version import VERSION

if TYPE_CHECKING:
    import httpx

DEADLINE_SECONDS = 60.0  # for one download, from connecting to its last byte
# Twelve calls a day at most, where a free key may have twenty.
RETRY_INTERVAL = timedelta(hours=2)
_SHORT_PAUSE = timedelta(seconds=10)  # worth waiting for within a run
_LONGEST_PAUSE = timedelta(days=1)
_MOST_REDIRECTS = 5
_SILENT_HOST = 3  # downloads in a row that met the deadline; fewer may be the fault of their series
_HOST_WIDE = (402, 429, 503)  # statuses whose pause is for the key or the whole service
_MEANINGS = {
    401: "the key was refused; check it",
    402: "the key's allowance of calls is used up",
    403: "access was refused; check the address and any key",
    404: "there is no such series or file; check the address",
    429: "the service is limiting requests",
}


class _PauseError(FetchError):
    """The host asks to be left alone, whatever the series."""


class Web:
    """One run's downloads. A host that is silent, or asks for a pause, is not asked again."""

    def __init__(self) -> None:
        self._down: dict[str, FetchError] = {}
        self._timeouts = Counter[str]()

    def download(self, url: str, ca_file: Path | None = None) -> bytes:
        """Raises FetchError or InputError, neither of which quotes the URL."""
        from anyio.from_thread import start_blocking_portal

        host = urlsplit(url).netloc
        if host in self._down:
            raise self._down[host]
        timeouts = self._timeouts.pop(host, 0)
        try:
            # A thread of its own, because a notebook's already runs an event loop.
            with _unlogged(), start_blocking_portal() as thread:
                return _unpacked(thread.call(_download, url, _trusting(ca_file)))
        except _PauseError as error:
            self._down[host] = error
            raise
        except TimeoutError:
            late = FetchError(
                f"the download took over {DEADLINE_SECONDS:g} seconds; try again later"
            )
            self._timeouts[host] = timeouts + 1
            if self._timeouts[host] == _SILENT_HOST:
                self._down[host] = late
            raise late from None


@dataclass(frozen=True)
class UrlSource(Source):
    address: Address
    options: ReadOptions
    web: Web
    prefer_symbol: str | None = None
    ca_file: Path | None = None

    profile = SourceProfile(is_rationed=True, retry_interval=RETRY_INTERVAL)

    @property
    def label(self) -> str:
        return self.address.label

    def read(self, start: date | None = None) -> Reading:
        try:
            url = self.address.expanded()
        except InputError as error:
            raise InputError(f"{self.label}: {error}") from None
        hide = self.address.hide
        try:
            data = self.web.download(url, self.ca_file)
            reading = read_bytes(data, self.options, self.prefer_symbol)
        except FetchError as error:
            raise FetchError(f"{self.label}: {error}", error.retry_after) from None
        except InputError as error:  # such as a refusal that came with status 200
            raise FetchError(f"{self.label}: {hide(str(error))}") from None
        understood = tuple((part, hide(words)) for part, words in reading.understood)
        return replace(reading, understood=understood, names=tuple(map(hide, reading.names)))


def _trusting(ca_file: Path | None) -> ssl.SSLContext | bool:
    """What httpx verifies a server against: True for the public authorities."""
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else True
    except OSError:
        raise FetchError(f"its ca_file, {ca_file}, is not a readable PEM certificate") from None


async def _download(url: str, verify: ssl.SSLContext | bool) -> bytes:
    import asyncio

    import httpx  # a tenth of a second, which most runs do not need

    # FRED hangs unless a library's own name comes first. Only gzip can be unpacked up to a limit.
    agent = f"python-httpx/{httpx.__version__} volmon/{VERSION}"
    headers = {"Accept-Encoding": "gzip", "User-Agent": agent}
    try:
        client = httpx.AsyncClient(headers=headers, timeout=None, verify=verify)
    except (ValueError, httpx.InvalidURL):
        raise FetchError(UNUSABLE_PROXY) from None
    try:
        # httpx's own timeouts start again with each byte, so a trickle would never end.
        async with asyncio.timeout(DEADLINE_SECONDS), client:
            try:
                return await _get(client, url)
            except FetchError as error:
                if error.retry_after is None or error.retry_after > _SHORT_PAUSE:
                    raise
                await asyncio.sleep(error.retry_after.total_seconds())
                return await _get(client, url)
    except (TimeoutError, VolmonError):
        raise
    # Their messages can quote the URL, so none is passed on.
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError, ExceptionGroup):
        problem = "its address, or one that it redirects to, is not valid"
    except Exception as error:  # httpx lets its SOCKS library's own errors through
        problem = f"the connection failed ({type(error).__name__}); try again, or check any proxy"
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            problem = "its TLS certificate is not trusted; check the address, or give its ca_file"
    raise FetchError(problem)


async def _get(client: "httpx.AsyncClient", url: str) -> bytes:
    """Redirects are followed here, as httpx would read each one's body without a limit."""
    request = client.build_request("GET", url)
    for _ in range(1 + _MOST_REDIRECTS):
        async with aclosing(await client.send(request, stream=True)) as response:
            if response.next_request is None:
                return await _body(response)
        if request.url.scheme == "https" != response.next_request.url.scheme:
            raise FetchError("it redirects to an unencrypted address, which is not followed")
        request = response.next_request
    raise FetchError(f"it redirects more than {_MOST_REDIRECTS} times; check the address")


async def _body(response: "httpx.Response") -> bytes:
    if response.status_code != 200:
        raise _refusal(response.status_code, response.headers.get("Retry-After", ""))
    limits.check_bytes(int(response.headers.get("Content-Length", 0)), "the download")
    body = BytesIO()
    async for chunk in response.aiter_raw():
        body.write(chunk)
        limits.check_bytes(body.tell(), "the download")
    return body.getvalue()


def _refusal(status: int, retry_after: str) -> FetchError:
    usual = "the service failed; try again later" if status >= 500 else "check the address"
    problem = f"HTTP {status}: {_MEANINGS.get(status, usual)}"
    pause = _pause(retry_after)
    if pause is None and status in (402, 429):
        pause = RETRY_INTERVAL
    is_general = pause is not None and status in _HOST_WIDE
    return (_PauseError if is_general else FetchError)(problem, pause)


def _pause(retry_after: str) -> timedelta | None:
    """Retry-After holds either seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return timedelta(seconds=min(int(retry_after), _LONGEST_PAUSE.total_seconds()))
        until = parsedate_to_datetime(retry_after).replace(tzinfo=UTC)
        return min(max(until - datetime.now(UTC), timedelta(0)), _LONGEST_PAUSE)
    return None


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(GZIP_SIGNATURE):
        return body
    try:
        body = gzip.GzipFile(fileobj=BytesIO(body)).read(limits.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise FetchError("the download is damaged; try again later") from None
    limits.check_bytes(len(body), "unpacked, the download")
    return body


@contextmanager
def _unlogged() -> Iterator[None]:
    """httpx logs each URL, and httpcore the headers of each reply."""
    levels = {logger: logger.level for logger in map(logging.getLogger, ("httpx", "httpcore"))}
    for logger in levels:
        logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
