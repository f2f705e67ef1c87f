"""The dates that each source of announcements last gave, which outlast its failures."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter

from volmon.market.announcements import Announcement

_AS_JSON = TypeAdapter(tuple[Announcement, ...])


@dataclass(frozen=True)
class DateList:
    dates: tuple[Announcement, ...]
    asked_at: datetime  # the last attempt, good or not
    failure: str = ""


class DateLists:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def load(self) -> dict[str, DateList]:
        rows = self._database.execute("SELECT * FROM date_lists")
        return {
            source: DateList(_AS_JSON.validate_json(dates), datetime.fromisoformat(at), failure)
            for source, dates, at, failure in rows
        }

    def save(self, lists: Mapping[str, DateList]) -> None:
        for source, each in lists.items():
            dates = _AS_JSON.dump_json(each.dates, exclude_defaults=True).decode()
            values = source, dates, each.asked_at.isoformat(), each.failure
            self._database.execute("REPLACE INTO date_lists VALUES (?, ?, ?, ?)", values)
