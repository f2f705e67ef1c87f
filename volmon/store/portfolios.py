"""Each portfolio's positions, what was issued for it, and its days as they were last worked out."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from hashlib import sha256
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

from volmon.portfolios.positions import Portfolio, Position
from volmon.portfolios.record.days import Issued, Mark, WorkedDay
from volmon.portfolios.record.published import Forecast
from volmon.portfolios.record.splits import Split
from volmon.portfolios.record.versions import Use, Version
from volmon.risk.instruments import Leg

Stored = TypeVar("Stored")
_NAMED_IN = [
    *((table, "portfolio") for table in ("position_versions", "issued", "worked_days", "workings")),
    *((table, "symbol") for table in ("judged", "alerts", "silences")),
    ("standings", "subject"),
]


@dataclass(frozen=True)
class Workings:
    """What the worked days rest on."""

    versions: int = 0
    marks: Mapping[str, Mark] = field(default_factory=dict)
    splits: Sequence[Split] = ()
    is_adjusted: bool = False  # a quantity counts as more or less than the file says


@dataclass(frozen=True)
class TrackRecord:
    log: Sequence[Version] = ()
    issued: Sequence[Issued] = ()
    worked: Mapping[date, WorkedDay] = field(default_factory=dict)
    workings: Workings = Workings()


class Portfolios:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def names(self) -> list[str]:
        rows = self._database.execute("SELECT DISTINCT portfolio FROM position_versions")
        return [name for (name,) in rows]

    def log(self, name: str) -> list[Version]:
        rows = self._rows("position_versions", name, "number")
        return [_load(Version, row["version"]) for row in rows]

    def record(self, name: str) -> TrackRecord:
        issued = [
            Issued(
                date.fromisoformat(row["evening"]),
                row["value_at_risk_99"],
                row["forecast"] and _load(Forecast, row["forecast"]),
                bool(row["is_late"]),
            )
            for row in self._rows("issued", name, "number")
        ]
        days = [_load(WorkedDay, row["figures"]) for row in self._rows("worked_days", name, "day")]
        workings = [
            _load(Workings, r["workings"]) for r in self._rows("workings", name, "portfolio")
        ]
        return TrackRecord(self.log(name), issued, {each.day: each for each in days}, *workings)

    def save(self, name: str, old: TrackRecord, new: TrackRecord) -> None:
        self.add_versions(name, new.log[len(old.log) :])
        for each in new.issued[len(old.issued) :]:
            figures = [each.value_at_risk_99, each.forecast and _dump(each.forecast), each.is_late]
            self._database.execute(
                "INSERT INTO issued VALUES (NULL, ?, ?, ?, ?, ?)",
                [name, str(each.evening), *figures],
            )
        self._database.executemany(
            "REPLACE INTO worked_days VALUES (?, ?, ?)",
            [
                (name, str(d), _dump(each))
                for d, each in new.worked.items()
                if each is not old.worked.get(d)
            ],
        )
        self._database.execute("REPLACE INTO workings VALUES (?, ?)", [name, _dump(new.workings)])

    def add_versions(self, name: str, versions: Iterable[Version]) -> None:
        self._database.executemany(
            "INSERT INTO position_versions VALUES (NULL, ?, ?)",
            [(name, _dump(v)) for v in versions],
        )

    def add_positions(self, portfolio: Portfolio) -> None:
        packed = zlib.compress(_as_json(portfolio))
        query = "INSERT OR IGNORE INTO position_lists VALUES (?, ?)"
        self._database.execute(query, [digest_of(portfolio), packed])

    def positions(self, digest: str) -> Portfolio:
        """Without a name."""
        query = "SELECT holdings FROM position_lists WHERE digest = ?"
        (stored,) = self._database.execute(query, [digest]).fetchone()
        if isinstance(stored, str):
            return _of_version_2(json.loads(stored))
        return _load(Portfolio, zlib.decompress(stored))

    def rename(self, old: str, new: str) -> None:
        """With all that was said of it. Where both have a row of one key, the new name's stands."""
        if self.log(old)[-1].use is Use.REMOVED:  # it never was
            last = "SELECT max(number) FROM position_versions WHERE portfolio = ?"
            self._database.execute(f"DELETE FROM position_versions WHERE number = ({last})", [old])
        self._database.execute("DELETE FROM workings WHERE portfolio = ?", [new])
        for table, column in _NAMED_IN:
            query = f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ? COLLATE NOCASE"
            self._database.execute(query, [new, old])

    def _rows(self, table: str, name: str, order: str) -> list[sqlite3.Row]:
        query = f"SELECT * FROM {table} WHERE portfolio = ? ORDER BY {order}"
        return self._database.execute(query, [name]).fetchall()


def digest_of(portfolio: Portfolio) -> str:
    """The same for the same positions, whatever their file or portfolio is called."""
    return sha256(_as_json(portfolio)).hexdigest()


def _as_json(portfolio: Portfolio) -> bytes:
    places: Any = {"positions": {"__all__": {"place"}}}
    nameless = replace(portfolio, name="")
    return _adapter(Portfolio).dump_json(nameless, exclude=places, exclude_defaults=True)


def _of_version_2(holdings: list[dict[str, Any]]) -> Portfolio:
    """Each market's lines were added up and valued, with the unhedged part apart."""
    lines, conversions = [], {}
    for each in holdings:
        line = Position(each["symbol"], currency=each["currency"], is_dv01=each["is_rate"])
        if each["legs"]:
            conversions[each["currency"]] = tuple(Leg(*leg) for leg in each["legs"])
            lines.append(replace(line, value=each["unhedged"]))
        if (hedged := each["value"] - each["unhedged"]) or not each["legs"]:
            lines.append(replace(line, value=hedged, hedged=True))
    return Portfolio("", None, tuple(lines), conversions)


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _load(kind: type[Stored], stored: str | bytes) -> Stored:
    return cast(Stored, _adapter(kind).validate_python(json.loads(stored)))


def _dump(value: object) -> str:
    """By the standard library, whose JSON keeps a NaN."""
    return json.dumps(_adapter(type(value)).dump_python(value), default=str)
