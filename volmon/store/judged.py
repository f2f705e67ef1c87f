"""How far each market or portfolio has been judged, and on which moves."""

import sqlite3
from dataclasses import astuple, replace
from datetime import date

import numpy as np
import pandas as pd

from volmon.alerts.judged import MOVES, Condition, Judged
from volmon.analysis.daily import Analysis
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import Fault, days_of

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


def allowing_for_version_1(judged: Judged, analysis: Analysis) -> Judged:
    """Version 1 took rates for prices and late closes as they came, which no script can tell.

    That such a market's moves now differ is no change of prices, so its alerts stand.
    """
    flagged = analysis.bars.flagged if analysis.bars else ()
    is_late = any(each.fault is Fault.LATE_CLOSES for each in flagged)
    if is_late and judged.moves is None and judged.condition:
        # Its last day was judged without its close, and so counts as revised.
        moves = analysis.moves.frame.loc[pd.Timestamp(judged.earliest) :, MOVES]
        moves = moves.loc[: pd.Timestamp(judged.through)].copy()
        moves.loc[pd.Timestamp(judged.through)] = np.inf
        judged = replace(judged, moves=moves)
    is_remeasured = is_late or analysis.moves.kind is SeriesKind.RATE
    return replace(judged, comparable_from=judged.watched_from) if is_remeasured else judged


def _pack(moves: pd.DataFrame) -> bytes:
    columns = [days_of(moves), *(moves[name].to_numpy() for name in MOVES)]
    return np.rec.fromarrays(columns, dtype=_DAY).tobytes()


def _unpack(packed: bytes) -> pd.DataFrame:
    rows = np.frombuffer(packed, _DAY)
    return pd.DataFrame({name: rows[name] for name in MOVES}, pd.DatetimeIndex(rows["day"]))
