"""The state folder: one database, and the lock that lets one run use it at a time."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from volmon.errors import StorageError
from volmon.fingerprint import digest
from volmon.store.announcements import DateLists
from volmon.store.database import DATABASE_NAME, connect
from volmon.store.judged import JudgedDays
from volmon.store.markets import Markets
from volmon.store.origins import Origins
from volmon.store.outbox import Outbox, Silences
from volmon.store.portfolios import Portfolios
from volmon.store.prices import Prices
from volmon.store.receipts import Row
from volmon.store.runs import Runs
from volmon.store.standing import StoredStandings

LOCK_WAIT_SECONDS = 600
# What was held and issued: unlike prices and alerts, it cannot be found again later.
_LOGS = ("position_versions", "issued")  # whose rows are numbered, and only ever added
_POSITION_TABLES = (*_LOGS, "position_lists", "worked_days", "workings", "origins")
# No message is without an alert, which is far smaller.
_ROUTINE_TABLES = {
    *("markets", "sources", "revisions", "revised_bars", "series", "traded"),
    *("judged", "messages", "runs", "date_lists"),
}


class StateBusyError(StorageError):
    """Another volmon holds the state, and may be sending its alerts."""


class Store:
    """Every write belongs inside `with store.transaction():`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.markets = Markets(database)
        self.prices = Prices(database)
        self.portfolios = Portfolios(database)
        self.origins = Origins(database)
        self.judged = JudgedDays(database)
        self.standings = StoredStandings(database)
        self.outbox = Outbox(database)
        self.silences = Silences(database)
        self.runs = Runs(database)
        self.date_lists = DateLists(database)
        self._database = database

    def transaction(self) -> sqlite3.Connection:
        return self._database

    def decisions(self) -> str:
        """A hash of all but the prices, how far they were judged, and the log of runs."""
        tables = self._database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        queries = [f"SELECT * FROM {name}" for (name,) in tables if name not in _ROUTINE_TABLES]
        rows = (dict(row) for query in queries for row in self._database.execute(query))
        return digest(sorted(repr(row | {"noted_day": None}) for row in rows))

    def position_rows(self) -> list[Row]:
        return [
            (table, *row)
            for table in _POSITION_TABLES
            for row in self._database.execute(f"SELECT * FROM {table}")
        ]

    def restore(self, rows: Sequence[Row]) -> None:
        """Some `position_rows` of a copy. They go after what a log has gained meanwhile."""
        present = set(self.position_rows() if rows else ())
        taken = {row[:2] for row in present if row[0] in _LOGS}
        overtaken = {row[0] for row in rows if row[:2] in taken and row not in present}
        for table, *cells in rows:
            if table in _POSITION_TABLES and (table, *cells) not in present:
                if table in overtaken:
                    cells[0] = None
                marks = ", ".join("?" * len(cells))
                self._database.execute(f"REPLACE INTO {table} VALUES ({marks})", cells)


@contextmanager
def open_store(state_dir: Path) -> Iterator[Store]:
    """For writing. Waits for any other writer to finish."""
    with ExitStack() as stack:
        try:
            state_dir.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(state_dir / "volmon.lock", timeout=LOCK_WAIT_SECONDS))
        except Timeout:
            raise StateBusyError(
                f"another volmon has held {state_dir} for {LOCK_WAIT_SECONDS // 60} minutes; "
                "stop it, or try again later"
            ) from None
        except OSError as error:
            raise StorageError(
                f"cannot use {state_dir}: {error.strerror}; check state_dir and its permissions"
            ) from error
        yield Store(stack.enter_context(connect(state_dir / DATABASE_NAME)))


@contextmanager
def open_snapshot(state_dir: Path) -> Iterator[Store]:
    """A private copy of the store as it is now: nothing done to it is kept."""
    with connect(state_dir / DATABASE_NAME, in_memory=True) as database:
        yield Store(database)


@contextmanager
def open_scratch() -> Iterator[Store]:
    """An empty store that is thrown away."""
    with TemporaryDirectory() as nowhere, open_snapshot(Path(nowhere)) as store:
        yield store
