"""Opening the SQLite file: bringing an older one up to date, and refusing one that is unsafe.

The files migrations/N-subject.sql, in name order, take a store from version N - 1 to N. A released
one never changes, and all keep to what SQLite 3.26 can run.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from volmon.errors import InputError, StorageError
from volmon.output import write_atomically

DATABASE_NAME = "volmon.sqlite"
_BUSY_SECONDS = 60


@contextmanager
def connect(path: Path, *, in_memory: bool = False) -> Iterator[sqlite3.Connection]:
    """Open the file, creating it if need be. With `in_memory`, work on a copy."""
    try:
        with closing(_open(":memory:" if in_memory else path)) as database:
            if in_memory and _exists(path):
                with closing(_open(path)) as stored:
                    stored.backup(database)
            _prepare(database, path, in_memory)
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _corrupt(path) from error
        if isinstance(error, sqlite3.OperationalError):
            raise StorageError(
                f"cannot use {path}: {error}; check the folder's space and permissions. "
                "Nothing stored is lost"
            ) from error
        raise


def _open(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_BUSY_SECONDS)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}; check state_dir") from error


def _migrations() -> list[tuple[int, str]]:
    """Each script in its order, with the version that it leads to."""
    scripts = (files("volmon.store") / "migrations").iterdir()
    numbered = {(int(s.name.split("-")[0]), s.name): s for s in scripts if s.name.endswith(".sql")}
    return [(key[0], numbered[key].read_text("utf-8")) for key in sorted(numbered)]


def _prepare(database: sqlite3.Connection, path: Path, in_memory: bool) -> None:
    migrations = _migrations()
    latest = migrations[-1][0]
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > latest:
        raise InputError(
            f"{path} has schema version {version}, newer than this volmon's {latest}; "
            "upgrade volmon. The file is untouched"
        )
    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise _corrupt(path)
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    is_ours = "deliveries" in tables if version > 0 else not tables
    if not is_ours:
        raise _corrupt(path)
    if version == latest:
        return
    if tables and not in_memory:
        write_atomically(path.with_stem(f"{path.stem}-v{version}"), path.read_bytes())
    steps = "\n".join(script for number, script in migrations if number > version)
    database.executescript(f"BEGIN;\n{steps}\nPRAGMA user_version = {latest}; COMMIT;")


def _corrupt(path: Path) -> InputError:
    return InputError(
        f"{path} is corrupt or not a volmon database; restore a backup, or move it away to "
        "start afresh. The file is untouched"
    )
