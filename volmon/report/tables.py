"""Tables as CSV: full precision, and text that a spreadsheet will not run."""

import numpy as np
import pandas as pd
from pydantic_core import to_json

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def daily_csv(table: pd.DataFrame) -> str:
    """A table indexed by date, with ISO dates and empty cells for missing values."""
    words = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{str(name): _inert(column) for name, column in words.items()})
    return safe.to_csv(index_label="date", date_format="%Y-%m-%d", lineterminator="\n")


def _inert(column: pd.Series) -> pd.Series:
    words = column.astype(str)
    return words.mask(words.str.startswith(_FORMULA_STARTS), "'" + words)


def daily_json(table: pd.DataFrame) -> str:
    """A list with one object for each day, and null for missing values."""
    days = np.datetime_as_string(table.index.to_numpy(), unit="D")
    records = table.set_axis(pd.Index(days, name="date")).reset_index().to_dict("records")
    return to_json(records, inf_nan_mode="null").decode() + "\n"
