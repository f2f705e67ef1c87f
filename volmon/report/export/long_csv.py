"""Every table in one CSV, with a line for each figure and its unit."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import BinaryIO

import pandas as pd

from volmon.report.export.columns import COLUMNS
from volmon.report.export.tables import Dataset, Part
from volmon.report.tables import inert

_HEADINGS = ("table", "symbol", "date", "item", "field", "value", "text", "unit")


def write_long_csv(tables: Iterable[Dataset], file: BinaryIO) -> None:
    # With a byte order mark, or Excel would garble every minus sign and accent.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(_HEADINGS)
    for table in tables:
        for part in table.parts:
            writer.writerows(_lines(table, part) if len(part.rows) else ())
    text.detach()


def _lines(table: Dataset, part: Part) -> Iterator[tuple[object, ...]]:
    rows, item = part.rows, table.item
    symbols = map(inert, rows["symbol"])
    days = pd.to_datetime(rows["date"]).dt.strftime("%Y-%m-%d").fillna("")
    items = map(inert, rows[item].astype(str)) if item else [""] * len(rows)
    keys = [(table.name, *key) for key in zip(symbols, days, items, strict=True)]
    for field in (name for name in table.headings if name in rows and name != item):
        unit = COLUMNS[field].unit if field in COLUMNS else ""
        unit = inert(getattr(part.units, unit, unit))
        for key, cell in zip(keys, rows[field].to_numpy(object, na_value="").tolist(), strict=True):
            if isinstance(cell, float | int):
                yield *key, field, +cell, "", unit  # True is 1
            elif isinstance(cell, datetime):
                yield *key, field, "", cell.isoformat(timespec="seconds"), unit
            elif cell:
                yield *key, field, "", inert(cell), unit
