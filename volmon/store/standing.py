"""Each subject's stage in each condition that lasts."""

import sqlite3
from collections.abc import Mapping
from datetime import date

from volmon.alerts.standing import Condition, Notes, Stage, Standing
from volmon.market.symbols import BySymbol, key_of


class StoredStandings:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def by_subject(self) -> BySymbol[dict[Condition, Standing]]:
        found: BySymbol[dict[Condition, Standing]] = BySymbol()
        for row in self._database.execute("SELECT * FROM standings"):
            condition = Condition(row["name"], row["number"], _day(row["day"]))
            found.setdefault(row["subject"], {})[condition] = Standing(
                Stage(row["stage"]),
                row["cause"],
                Stage(row["heard"]),
                bool(row["is_untold"]),
                row["alerts"],
                Notes(row["size"], row["line"], _day(row["noted_day"])),
            )
        return found

    def save(self, subject: str, standings: Mapping[Condition, Standing]) -> None:
        self._database.executemany(
            "REPLACE INTO standings VALUES (:subject, :name, :number, :own_day, :stage, :cause,"
            " :heard, :is_untold, :alerts, :size, :line, :noted_day)",
            (
                condition._asdict()
                | vars(standing)
                | vars(standing.notes)
                | {
                    "subject": key_of(subject),
                    "own_day": str(condition.day or ""),
                    "noted_day": str(standing.notes.day or ""),
                }
                for condition, standing in standings.items()
            ),
        )


def _day(stored: str) -> date | None:
    return date.fromisoformat(stored) if stored else None
