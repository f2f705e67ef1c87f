"""A ping after every run, so that an outside service notices when runs stop."""

from http import HTTPStatus
from http.client import HTTPException, InvalidURL
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

from volmon.delivery.channel import Refusal
from volmon.delivery.deadline import within
from volmon.delivery.settings import read_secret
from volmon.errors import InputError

TIMEOUT_SECONDS = 10.0

_UNKNOWN_CHECK = b"OK (not found)"  # healthchecks.io sends it with status 200


class Heartbeat:
    """healthchecks.io's convention: the URL itself on success, URL/fail on failure."""

    def __init__(self, variable: str) -> None:
        self._variable = variable
        self._url = read_secret(variable, "alerts.heartbeat_url_env").strip()
        if not self._url.startswith(("https://", "http://")):
            raise InputError(f"{variable} must hold a URL that starts with https://")

    def ping(self, succeeded: bool) -> Refusal | None:
        """Why the ping did not count, if it did not: permanent where the URL is at fault."""
        # No error's own text is shown, as it can quote the URL.
        try:
            answer = within(TIMEOUT_SECONDS, lambda: self._request(succeeded))
        except HTTPError as error:
            error.close()
            is_ours = error.code < 500 and error.code != HTTPStatus.TOO_MANY_REQUESTS
            return self._refusal(f"was answered with status {error.code}", permanent=is_ours)
        except (InvalidURL, ValueError):
            return self._refusal("is not a valid URL", permanent=True)
        except (OSError, HTTPException) as error:
            return self._refusal(f"could not be reached ({type(error).__name__})", permanent=False)
        if answer == _UNKNOWN_CHECK:
            return self._refusal("was not found by its service", permanent=True)
        return None

    def _request(self, succeeded: bool) -> bytes:
        url = urlsplit(self._url)
        if not succeeded:
            url = url._replace(path=url.path.rstrip("/") + "/fail")
        with urlopen(url.geturl(), timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read(len(_UNKNOWN_CHECK)))

    def _refusal(self, what: str, *, permanent: bool) -> Refusal:
        return Refusal(f"The heartbeat in {self._variable} {what}; check that URL", permanent)
