"""Each portfolio's track record."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from hashlib import sha256

from pydantic import TypeAdapter

from volmon.analysis.shocks import Shock
from volmon.portfolios.positions import Holding
from volmon.portfolios.record import OPEN_DAYS, Holdings, Issue, RecordedDay, TrackRecord

Keys = Mapping[str, object]  # one market's settings, as the config would give them


@cache
def _holdings() -> TypeAdapter[Holdings]:
    return TypeAdapter(tuple[Holding, ...])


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
            RecordedDay(
                date.fromisoformat(row["day"]),
                date.fromisoformat(row["since"]),
                held.get(row["digest"], ()),
                row["pnl"],
                row["value_at_risk_99"],
                row["shock"] and _shock().validate_python(json.loads(row["shock"])),
            )
            for row in rows
        )
        if (row := self._issue(name)) is None:
            return TrackRecord(days)
        day, holdings = date.fromisoformat(row["day"]), _holdings().validate_json(row["holdings"])
        return TrackRecord(days, Issue(day, holdings, row["value_at_risk_99"]))

    def markets_of_issue(self, name: str) -> list[Keys]:
        row = self._issue(name)
        return json.loads(row["markets"]) if row else []

    def save_days(self, name: str, days: Sequence[RecordedDay]) -> None:
        for each in days:
            holdings = _holdings().dump_json(each.holdings)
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

    def save_issue(self, name: str, issue: Issue, markets: Sequence[Keys]) -> None:
        holdings = _holdings().dump_json(issue.holdings).decode()
        self._database.execute(
            "REPLACE INTO portfolio_issues VALUES (?, ?, ?, ?, ?)",
            [name, str(issue.day), holdings, issue.value_at_risk_99, json.dumps(markets)],
        )

    def _issue(self, name: str) -> sqlite3.Row | None:
        query = "SELECT * FROM portfolio_issues WHERE portfolio = ?"
        row: sqlite3.Row | None = self._database.execute(query, [name]).fetchone()
        return row

    def _held(self, digest: str) -> Holdings:
        row = self._database.execute("SELECT * FROM holdings WHERE digest = ?", [digest]).fetchone()
        return _holdings().validate_json(row["holdings"])
