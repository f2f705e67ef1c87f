"""Each portfolio's track record."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from hashlib import sha256

from pydantic import TypeAdapter

from volmon.analysis.shocks import Shock
from volmon.market.kinds import SeriesKind
from volmon.portfolios.positions import Holding, Position
from volmon.portfolios.record import OPEN_DAYS, Holdings, JudgedDay, StandingForecast, TrackRecord
from volmon.risk.instruments import Exposure, Leg

Keys = Mapping[str, object]  # one market's settings, as the config would give them


def _dump(holdings: Holdings) -> str:
    return json.dumps(
        [
            {
                "symbol": each.symbols[0],
                "value": each.value,
                "is_rate": each.kind.is_additive,
                "unhedged": each.value if each.legs else 0.0,
                "legs": each.legs,
            }
            for each in (holding.instrument for holding in holdings)
            if isinstance(each, Exposure)
        ]
    )


def _load(stored: str) -> Holdings:
    holdings = []
    for each in json.loads(stored):
        kind, symbol = SeriesKind.RATE if each["is_rate"] else SeriesKind.PRICE, each["symbol"]
        parts: dict[tuple[Leg, ...], float] = {(): each["value"] - each["unhedged"]}
        parts |= (
            {tuple(Leg(*leg) for leg in each["legs"]): each["unhedged"]} if each["legs"] else {}
        )
        holdings += [
            Holding(Position(symbol, value), Exposure(kind, value, symbol, legs))
            for legs, value in parts.items()
        ]
    return tuple(holdings)


@cache
def _shock() -> TypeAdapter[Shock]:
    return TypeAdapter(Shock)


class Portfolios:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def record(self, name: str) -> TrackRecord:
        rows = self._database.execute(
            "SELECT * FROM portfolio_days WHERE portfolio = ? ORDER BY day", [name]
        ).fetchall()
        held = {digest: self._held(digest) for digest in {r["digest"] for r in rows[-OPEN_DAYS:]}}
        days = tuple(
            JudgedDay(
                date.fromisoformat(row["day"]),
                date.fromisoformat(row["since"]),
                held.get(row["digest"], ()),
                row["pnl"],
                row["value_at_risk_99"],
                row["shock"] and _shock().validate_python(json.loads(row["shock"])),
            )
            for row in rows
        )
        if (row := self._standing(name)) is None:
            return TrackRecord(days)
        day, holdings = date.fromisoformat(row["day"]), _load(row["holdings"])
        return TrackRecord(days, StandingForecast(day, holdings, row["value_at_risk_99"]))

    def markets_of_standing(self, name: str) -> dict[str, Keys]:
        row = self._standing(name)
        return {keys["symbol"]: keys for keys in json.loads(row["markets"])} if row else {}

    def save_days(self, name: str, days: Sequence[JudgedDay]) -> None:
        for each in days:
            holdings = _dump(each.holdings).encode()
            digest = sha256(holdings).hexdigest()
            self._database.execute(
                "INSERT OR IGNORE INTO holdings VALUES (?, ?)", [digest, holdings.decode()]
            )
            shock = each.shock and json.dumps(vars(each.shock), default=str)
            self._database.execute(
                "REPLACE INTO portfolio_days VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    name,
                    str(each.day),
                    str(each.since),
                    digest,
                    each.pnl,
                    each.value_at_risk_99,
                    shock,
                ],
            )

    def save_standing(self, name: str, standing: StandingForecast, markets: Sequence[Keys]) -> None:
        holdings = _dump(standing.holdings)
        self._database.execute(
            "REPLACE INTO portfolio_issues VALUES (?, ?, ?, ?, ?)",
            [name, str(standing.day), holdings, standing.value_at_risk_99, json.dumps(markets)],
        )

    def _standing(self, name: str) -> sqlite3.Row | None:
        query = "SELECT * FROM portfolio_issues WHERE portfolio = ?"
        row: sqlite3.Row | None = self._database.execute(query, [name]).fetchone()
        return row

    def _held(self, digest: str) -> Holdings:
        row = self._database.execute("SELECT * FROM holdings WHERE digest = ?", [digest]).fetchone()
        return _load(row["holdings"])
