"""Each market's revisions, the series that they make, and how its sources last answered."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter

from volmon.prices.bars import days_of
from volmon.prices.ledger.agreement import change_of_held
from volmon.prices.ledger.holds import Hold
from volmon.prices.ledger.revisions import (
    STORED_COLUMNS,
    Change,
    Rescaling,
    Revision,
    Use,
    in_use,
    series_of,
    stored_bars,
)
from volmon.prices.traded import RATIO, Traded

_BAR = np.dtype([("day", "<M8[D]"), *((name, "<f8") for name in STORED_COLUMNS)])
_COLUMNS = ", ".join(["day", *STORED_COLUMNS])
_PLACES = ", ".join("?" * (2 + len(STORED_COLUMNS)))


@dataclass(frozen=True)
class SourceRecord:
    """How one of a market's sources last answered."""

    label: str = ""
    asked_at: datetime | None = None
    as_of: date | None = None  # of the run that asked
    tries: int = 0  # since the latest bar fell due
    pause: timedelta = timedelta(0)  # after `asked_at`, where the service asked for one
    failure: str = ""
    hold: Hold | None = None
    down_since_at: datetime | None = None  # set while a fallback answers in its place


@dataclass(frozen=True, eq=False)
class MarketPrices:
    bars: pd.DataFrame  # the series that the revisions make
    undone: Sequence[pd.DataFrame]
    first: SourceRecord
    fallback: SourceRecord
    unsaved: tuple[Revision, ...] = ()  # a held one has all the held rows
    traded: Traded = field(default_factory=Traded)

    def adding(self, revision: Revision) -> Self:
        if not revision.change:
            return self
        bars = self.bars if revision.use is Use.HELD else revision.change.applied_to(self.bars)
        return replace(self, bars=bars, unsaved=(*self.unsaved, revision))


_RECORD, _HOLD = TypeAdapter(SourceRecord), TypeAdapter(Hold)


class Prices:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def load(self, symbol: str) -> MarketPrices:
        undos = self._revisions("symbol = ? AND use = ?", symbol, Use.UNDO)
        return MarketPrices(
            self.bars(symbol),
            [undo.change.rows for undo in undos],
            self._record(symbol, is_fallback=False),
            self._record(symbol, is_fallback=True),
            traded=self._traded(symbol),
        )

    def bars(self, symbol: str) -> pd.DataFrame:
        if years := self._years(symbol):
            return _as_frame(np.frombuffer(b"".join(years.values()), _BAR))
        return series_of(in_use(self.revisions(symbol)))

    def revisions(self, symbol: str) -> list[Revision]:
        """Oldest first."""
        return self._revisions("symbol = ?", symbol)

    def _last_held(self, symbol: str) -> pd.DataFrame:
        """The rows that were last held or undone, whether or not the source still sends them."""
        aside = "symbol = ?1 AND use IN (?2, ?3)"
        start = f"SELECT coalesce(max(number), 0) FROM revisions WHERE {aside} AND replaces"
        return series_of(
            self._revisions(f"{aside} AND number >= ({start})", symbol, Use.HELD, Use.UNDO)
        )

    def save(self, symbol: str, prices: MarketPrices) -> None:
        for revision in prices.unsaved:
            self._add(symbol, revision, prices.first.hold)
        self._copy_series(symbol, prices.bars)
        old, new = (
            (t.has_prices, t.ratios.tobytes()) for t in (self._traded(symbol), prices.traded)
        )
        if new != old:
            self._database.execute("REPLACE INTO traded VALUES (?, ?, ?)", [symbol, *new])
        for is_fallback, record in enumerate([prices.first, prices.fallback]):
            self._database.execute(
                "REPLACE INTO sources VALUES (?, ?, ?)",
                [symbol, is_fallback, _RECORD.dump_json(record).decode()],
            )

    def _add(self, symbol: str, revision: Revision, hold: Hold | None) -> None:
        change, hold = revision.change, hold if revision.use is Use.HELD else None
        if hold:
            before = self._record(symbol, is_fallback=False).hold
            may_grow = hold.stops and hold.continues(before)
            change = change_of_held(self._last_held(symbol), change.rows, may_grow=may_grow)
            if not change:
                return
        rescalings = [[each.through.isoformat(), each.factor] for each in change.rescalings]
        stored_at = revision.stored_at.isoformat()
        number = self._database.execute(
            "INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [
                symbol,
                revision.use,
                revision.source,
                stored_at,
                change.replaces,
                json.dumps(rescalings),
                hold and _HOLD.dump_json(hold).decode(),
            ],
        ).lastrowid
        days, values = days_of(change.rows).astype(str), change.rows[STORED_COLUMNS].to_numpy()
        self._database.executemany(
            f"INSERT INTO revised_bars VALUES ({_PLACES})",  # SQLite stores NaN as NULL
            ((number, day, *row) for day, row in zip(days.tolist(), values.tolist(), strict=True)),
        )

    def _record(self, symbol: str, *, is_fallback: bool) -> SourceRecord:
        row = self._database.execute(
            "SELECT record FROM sources WHERE symbol = ? AND is_fallback = ?", [symbol, is_fallback]
        ).fetchone()
        return _RECORD.validate_json(row["record"]) if row else SourceRecord()

    def _traded(self, symbol: str) -> Traded:
        row = self._database.execute("SELECT * FROM traded WHERE symbol = ?", [symbol]).fetchone()
        return (
            Traded(np.frombuffer(row["ratios"], RATIO), bool(row["has_prices"]))
            if row
            else Traded()
        )

    def _revisions(self, condition: str, *values: str) -> list[Revision]:
        query = f"SELECT * FROM revisions WHERE {condition} ORDER BY number"
        return [
            Revision(
                Use(row["use"]),
                row["source"],
                datetime.fromisoformat(row["stored_at"]),
                Change(
                    self._rows_of(row["number"]),
                    tuple(
                        Rescaling(date.fromisoformat(through), factor)
                        for through, factor in json.loads(row["rescalings"])
                    ),
                    bool(row["replaces"]),
                ),
                row["hold"] and _HOLD.validate_json(row["hold"]),
            )
            for row in self._database.execute(query, values).fetchall()
        ]

    def _rows_of(self, revision: int) -> pd.DataFrame:
        cursor = self._database.cursor()
        cursor.row_factory = None
        cursor.execute(
            f"SELECT {_COLUMNS} FROM revised_bars WHERE revision = ? ORDER BY day", [revision]
        )
        return _as_frame(np.fromiter(cursor, _BAR))  # NULL becomes NaN

    def _years(self, symbol: str) -> dict[int, bytes]:
        query = "SELECT year, bars FROM series WHERE symbol = ? ORDER BY year"
        return dict(self._database.execute(query, [symbol]).fetchall())

    def _copy_series(self, symbol: str, bars: pd.DataFrame) -> None:
        """Keep the series ready to load, however many revisions it has. A day changes one year."""
        rows = np.rec.fromarrays([days_of(bars), *bars[STORED_COLUMNS].to_numpy().T], dtype=_BAR)
        years, starts = np.unique(pd.DatetimeIndex(bars.index).year, return_index=True)
        old = self._years(symbol)
        for year, part in zip(years.tolist(), np.split(rows, starts)[1:], strict=True):
            if old.pop(year, None) != (packed := part.tobytes()):
                self._database.execute(
                    "REPLACE INTO series VALUES (?, ?, ?)", [symbol, year, packed]
                )
        for year in old:
            self._database.execute(
                "DELETE FROM series WHERE symbol = ? AND year = ?", [symbol, year]
            )


def _as_frame(rows: NDArray[np.void]) -> pd.DataFrame:
    return stored_bars(np.column_stack([rows[name] for name in STORED_COLUMNS]), rows["day"])
