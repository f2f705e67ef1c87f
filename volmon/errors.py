"""Errors that people can act on. Each message gives the cause and the remedy in a line or two."""

from datetime import timedelta

UNUSABLE_PROXY = (
    "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used; "
    "give it as http://host:port or socks5://host:port"
)


class VolmonError(Exception):
    """Base of every error that volmon raises on purpose."""


class InputError(VolmonError, ValueError):
    """Bad usage, configuration or data: trying again unchanged cannot help."""


class ThinHistoryError(InputError):
    """Sound prices, but too few or too still to forecast from."""


class FetchError(VolmonError):
    """A feed gave no usable prices this time."""

    def __init__(self, message: str, retry_after: timedelta | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """How long the feed wants to be left alone, if it asked for a pause."""


class UnknownSymbolError(FetchError):
    """A feed has never had prices under a symbol."""


class StorageError(VolmonError):
    """The state or an output file could not be written."""


class NotAskedError(FetchError):
    """A request that was put off, to spare a service."""
