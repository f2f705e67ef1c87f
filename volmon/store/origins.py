"""Where each symbol's prices come from, so that a market is known by its source."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from volmon.market.symbols import BySymbol


@dataclass(frozen=True)
class Origin:
    symbol: str
    origin: str  # empty where version 2 did not record it
    is_added: bool  # by a position, and not named in the config
    stored_as: str
    settings: Mapping[str, object]  # as the config would give them, to price it once it is sold


class Origins:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def load(self) -> BySymbol[Origin]:
        """The latest last."""
        older = [
            Origin(keys["symbol"], "", True, keys["symbol"], keys)
            for (markets,) in self._database.execute("SELECT markets FROM version_2_markets")
            for keys in json.loads(markets)
        ]
        rows = self._database.execute("SELECT * FROM origins ORDER BY rowid")
        newer = [
            Origin(symbol, origin, bool(is_added), stored_as, json.loads(settings))
            for symbol, origin, is_added, stored_as, settings in rows
        ]
        return BySymbol({each.symbol: each for each in (*older, *newer)})

    def save(self, origins: Iterable[Origin]) -> None:
        self._database.executemany(
            "REPLACE INTO origins VALUES (?, ?, ?, ?, ?)",
            [
                (o.symbol, o.origin, o.is_added, o.stored_as, json.dumps(o.settings))
                for o in origins
            ],
        )
