"""How far each market or portfolio has been judged, and on which moves."""

import sqlite3
from dataclasses import astuple
from datetime import date

import numpy as np
import pandas as pd

from volmon.alerts.judged import MOVES, Condition, Judged
from volmon.prices.bars import days_of

_DAY = np.dtype([("day", "<M8[D]"), *((name, "<f4") for name in MOVES)])


class JudgedDays:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def of(self, symbol: str) -> Judged | None:
        row = self._database.execute("SELECT * FROM judged WHERE symbol = ?", [symbol]).fetchone()
        if row is None:
            return None
        condition = Condition(bool(row["in_crisis"]), bool(row["in_red_zone"]))
        return Judged(
            date.fromisoformat(row["watched_from"]),
            date.fromisoformat(row["through"]),
            None if row["in_crisis"] is None else condition,
            None if row["moves"] is None else _unpack(row["moves"]),
        )

    def save(self, symbol: str, judged: Judged) -> None:
        days = [judged.watched_from.isoformat(), judged.through.isoformat()]
        states = astuple(judged.condition) if judged.condition else (None, None)
        self._database.execute(
            "REPLACE INTO judged VALUES (?, ?, ?, ?, ?, ?)",
            [symbol, *days, *states, None if judged.moves is None else _pack(judged.moves)],
        )


def _pack(moves: pd.DataFrame) -> bytes:
    columns = [days_of(moves), *(moves[name].to_numpy() for name in MOVES)]
    return np.rec.fromarrays(columns, dtype=_DAY).tobytes()


def _unpack(packed: bytes) -> pd.DataFrame:
    rows = np.frombuffer(packed, _DAY)
    return pd.DataFrame({name: rows[name] for name in MOVES}, pd.DatetimeIndex(rows["day"]))
