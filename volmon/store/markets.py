"""How far the monitor has got with each market."""

import sqlite3
from dataclasses import dataclass
from datetime import date, datetime

from volmon.market.symbols import is_same


@dataclass(frozen=True)
class MarketRecord:
    symbol: str  # as its prices are stored
    time_zone: str | None = None  # as the feed gives it; stands in for a missing calendar
    judged_through: date | None = None
    fetched_at: datetime | None = None  # the last attempt, good or not
    failure: str = ""  # why that attempt failed
    trouble_since_at: datetime | None = None  # when the feed was first seen late or failing
    currency: str | None = None  # as the feed gives it


class Markets:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def record(self, symbol: str) -> MarketRecord:
        query = "SELECT stored_as FROM origins WHERE symbol = ?"
        (symbol,) = self._database.execute(query, [symbol]).fetchone() or [symbol]
        symbol = self._spelling(symbol)
        row = self._database.execute("SELECT * FROM markets WHERE symbol = ?", [symbol]).fetchone()
        if row is None:
            return MarketRecord(symbol)
        return MarketRecord(
            symbol,
            row["time_zone"],
            row["judged_through"] and date.fromisoformat(row["judged_through"]),
            row["fetched_at"] and datetime.fromisoformat(row["fetched_at"]),
            row["failure"],
            row["trouble_since_at"] and datetime.fromisoformat(row["trouble_since_at"]),
            row["currency"],
        )

    def save_record(self, record: MarketRecord) -> None:
        values = [
            value.isoformat() if isinstance(value, date) else value
            for value in vars(record).values()
        ]
        self._database.execute("REPLACE INTO markets VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def _spelling(self, symbol: str) -> str:
        """As it was stored, in whatever case. SQLite itself can only ignore the case of A to Z."""
        stored = () if symbol.isascii() else self._database.execute("SELECT symbol FROM markets")
        return next((known for (known,) in stored if is_same(known, symbol)), symbol)
