"""Cells as they arrive: text from a CSV file, and any type from a workbook or a DataFrame."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volmon.text import one_line

TEXT = np.dtypes.StringDType()

# One column. Typed dates stay in pandas, which knows their time zone.
Cells = NDArray[Any] | pd.DatetimeIndex

_MARKS_OR_SPACES = re.compile("[\\s'\"\ufeff]")  # all that `text_of` takes from text
_SAMPLED_ROWS = 400
_SAMPLE_SIZE = 20


def text_of(cell: object) -> str:
    """Any cell as text, without the marks that force Excel to keep it as text.

    >>> text_of(7203.0), text_of(None), text_of(' ="0700"'), text_of(date(2008, 9, 15))
    ('7203', '', '0700', '2008-09-15')
    """
    if isinstance(cell, str):
        text = cell.strip().lstrip("'\ufeff")
        return text[2:-1] if '"' in text and text.startswith('="') else text
    if cell is None or cell is pd.NaT or cell is pd.NA:
        return ""
    if isinstance(cell, float):
        return "" if np.isnan(cell) else str(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def texts_of(cells: Cells) -> list[str]:
    values: list[Any] = cells.tolist()
    if cells.dtype.kind == "T" and not _MARKS_OR_SPACES.search("".join(values)):
        return values
    return [text_of(cell) for cell in values]


def sample(cells: Cells) -> list[str]:
    """A few values from all along a column."""
    spread = cells[:: max(1, len(cells) // _SAMPLED_ROWS)]
    for step in (max(1, len(spread) // _SAMPLE_SIZE), 1):  # a sparse column needs a closer look
        if values := [text for text in texts_of(spread[::step]) if not is_null(text)]:
            return values
    return []


def folded(text: str) -> str:
    """Text without letter case or accents, for comparing names.

    >>> folded("Último"), folded("AÇILIŞ") == folded("Açılış")
    ('ultimo', True)
    """
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def name_set(names: str) -> frozenset[str]:
    """Names that are written with spaces between them, folded for looking up."""
    return frozenset(folded(names).split())


_NULL_MARKERS = name_set(
    r". .. - -- --- – — ? \n na n/a n.a. n.a nan nat <na> null none nil nd n/d n.d. k.a. "
    "missing holiday closed #na #value! #div/0! #num! #null! #nv #n/d #n/b #н/д "
    "inf -inf +inf infinity -infinity ∞"
)


def is_null(text: str) -> bool:
    """Whether a cell's text says that there is no value."""
    marker = text.lower()
    return not marker or marker in _NULL_MARKERS or marker.startswith("#n/a")


def shown(text: str, length: int = 60) -> str:
    """A cell as a message quotes it."""
    words = one_line(text[: length + 1])
    return f'"{words[:length]}…"' if len(text) > length else f'"{words}"'


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names as a message lists them.

    >>> listed("ABC", most=2)
    'A, B and 1 more'
    """
    every = list(names)
    first = ", ".join(one_line(name[:40]) for name in every[:most])
    return f"{first} and {len(every) - most:,} more" if len(every) > most else first
