"""Telling cheaply whether anything has changed: files, and what the clock decides."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

_SECOND = timedelta(seconds=1)


def stamp(path: Path) -> list[int] | None:
    """Differs after any write, even one that puts the file's date back."""
    try:
        found = path.stat()
    except OSError:
        return None
    return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]


def last_before(holds: Callable[[datetime], bool], now: datetime, within: timedelta) -> datetime:
    """The last second before something holds that then goes on holding, or the span's end.

    >>> last_before(lambda at: at.hour >= 9, datetime(2020, 1, 1), timedelta(hours=12))
    datetime.datetime(2020, 1, 1, 8, 59, 59)
    """
    seconds = range(within // _SECOND)
    if holds(now):
        return now
    if not holds(now + within):
        return now + within
    return now + _SECOND * (bisect_left(seconds, True, key=lambda n: holds(now + _SECOND * n)) - 1)


def content_of(path: Path) -> str | None:
    """A file's hash. A pipe has none, as reading would empty it."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def digest(value: object) -> str:
    """Of a value whose `repr` tells all of it."""
    return hashlib.sha256(repr(value).encode()).hexdigest()
