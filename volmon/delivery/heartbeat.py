"""A ping after every run, so that an outside service notices when runs stop."""

import logging
import ssl
from http import HTTPStatus
from urllib.parse import urlsplit

from volmon.delivery.channel import Refusal
from volmon.delivery.deadline import within
from volmon.delivery.settings import read_secret
from volmon.errors import UNUSABLE_PROXY, InputError

TIMEOUT_SECONDS = 10.0

_UNKNOWN_CHECK = b"OK (not found)"  # healthchecks.io sends it with status 200


class Heartbeat:
    """healthchecks.io's convention: the URL itself on success, URL/fail on failure."""

    def __init__(self, variable: str) -> None:
        self._variable = variable
        self._url = read_secret(variable, "alerts.heartbeat_url_env").strip()
        if not self._url.startswith(("https://", "http://")):
            raise InputError(f"{variable} must hold a URL that starts with https://")
        for name in ("httpx", "httpcore"):  # they would log the URL, which is the secret
            logging.getLogger(name).setLevel(logging.WARNING)

    def ping(self, succeeded: bool) -> Refusal | None:
        """Why the ping did not count, if it did not: permanent where the URL is at fault."""
        import httpx

        # No error's own text is shown, as it can quote the URL.
        try:
            return within(TIMEOUT_SECONDS, lambda: self._request(succeeded))
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError):
            return self._refusal("is not a valid URL", permanent=True)
        except Exception as error:  # httpx lets its SOCKS library's own errors through
            return self._refusal(f"could not be reached ({type(error).__name__})", permanent=False)

    def _request(self, succeeded: bool) -> Refusal | None:
        import httpx

        url = urlsplit(self._url)
        if not succeeded:
            url = url._replace(path=url.path.rstrip("/") + "/fail")
        try:
            client = httpx.Client(timeout=TIMEOUT_SECONDS, verify=ssl.create_default_context())
        except (ValueError, httpx.InvalidURL):
            return Refusal(f"The heartbeat in {self._variable} was not sent: {UNUSABLE_PROXY}")
        with client, client.stream("GET", url.geturl(), follow_redirects=True) as response:
            if not response.is_success:
                status = response.status_code
                is_ours = status < 500 and status != HTTPStatus.TOO_MANY_REQUESTS
                return self._refusal(f"was answered with status {status}", permanent=is_ours)
            if next(response.iter_bytes(len(_UNKNOWN_CHECK)), b"") == _UNKNOWN_CHECK:
                return self._refusal("was not found by its service", permanent=True)
        return None

    def _refusal(self, what: str, *, permanent: bool) -> Refusal:
        return Refusal(f"The heartbeat in {self._variable} {what}; check that URL", permanent)
