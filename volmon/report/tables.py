"""Tables as CSV: full precision, and text that a spreadsheet will not run."""

import csv
import io

import numpy as np
import pandas as pd
from pydantic_core import to_json

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def daily_csv(table: pd.DataFrame) -> str:
    """A table indexed by date, with ISO dates and empty cells for missing values."""
    days = np.datetime_as_string(table.index.to_numpy(), unit="D").tolist()
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["date", *map(inert, table.columns)])
    writer.writerows(zip(days, *(_cells(column) for _, column in table.items()), strict=True))
    return output.getvalue()


def inert(words: str) -> str:
    """Marked as text where a spreadsheet would take it for a formula."""
    return f"'{words}" if words.startswith(_FORMULA_STARTS) else words


def _cells(column: pd.Series) -> list[object]:
    cells = column.to_numpy(object, na_value="").tolist()
    return cells if column.dtype.kind in "fib" else [inert(str(cell)) for cell in cells]


def daily_json(table: pd.DataFrame) -> str:
    """A list with one object for each day, and null for missing values."""
    days = np.datetime_as_string(table.index.to_numpy(), unit="D")
    records = table.set_axis(pd.Index(days, name="date")).reset_index().to_dict("records")
    return to_json(records, inf_nan_mode="null").decode() + "\n"
