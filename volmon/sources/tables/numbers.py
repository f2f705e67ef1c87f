"""Numbers in any country's spelling, with one decimal mark for each whole column."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from volmon.arrays import Array, Mask
from volmon.sources.options import DecimalMark
from volmon.sources.tables.cells import TEXT, Cells, is_null, text_of

_MARKS: dict[DecimalMark, str] = {"point": ".", "comma": ","}
_SPACERS = " \xa0\u202f\u2009'’"
_CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥￥₹₩₽₺₪]|USD|EUR|GB[PpX]|JPY|CHF|CAD|AUD|NZD|HKD|SGD|CNY|INR|KRW|BRL|MXN"
    r"|ZAR|SEK|NOK|DKK|PLN|CZK|TRY|RUB|Rs\.?|Fr\.|kr\.?|zł|円|元|원)"
)
_SIGN = "[-+−–]"
_DECORATED = re.compile(
    rf"(?P<before>\(?{_SIGN}?\s?(?:{_CURRENCY}\s*)?[-+−–(]?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_SPACERS}]{{0,40}}[0-9])?[.,]?(?:[eE][-+]?[0-9]{{1,3}})?)"
    rf"(?P<after>\s?%?\s?{_CURRENCY}?[-)]?)"
)
_FROM_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")
_VOTES = 50  # cells that show their decimal mark, after which a column's mark is known


def _spelling(decimal: str, grouping: str) -> re.Pattern[str]:
    group = f"[{grouping}{_SPACERS}]"
    western = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    indian = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return re.compile(rf"(?:\d*|{western}|{indian})(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?")


_SPELLINGS = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}
_TO_PLAIN = {
    "point": str.maketrans("", "", "," + _SPACERS),
    "comma": str.maketrans(",", ".", "." + _SPACERS),
}


def parse_number(text: str, mark: DecimalMark) -> float | None:
    """The number, ignoring any currency or per cent sign; None if it is not one.

    >>> parse_number("1.385,67 €", "comma"), parse_number("($1,00,000.5)", "point")
    (1385.67, -100000.5)
    >>> parse_number("1385,67", "point") is None
    True
    """
    parts = _DECORATED.fullmatch(text if text.isascii() else text.translate(_FROM_FULL_WIDTH))
    if not parts or not _SPELLINGS[mark].fullmatch(parts["digits"]):
        return None
    size = float(parts["digits"].translate(_TO_PLAIN[mark]))
    around = parts["before"] + parts["after"]
    return -size if around and any(sign in around for sign in "-−–(") else size


def fitting_marks(text: str) -> list[DecimalMark]:
    """The decimal marks with which the text is a number: both, for 1.234 and for 12."""
    return [mark for mark in _MARKS if parse_number(text, mark) is not None]


def is_number(text: str) -> bool:
    return any(parse_number(text, mark) is not None for mark in _MARKS)


def written_numbers(cells: Cells) -> Iterator[str]:
    """The cells that are text, as only their decimal mark can be in doubt."""
    if cells.dtype.kind in "OT":
        yield from (text_of(cell) for cell in cells if isinstance(cell, str) and cell)


def shown_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The decimal mark shown by most of the numbers that can be read in only one way."""
    fits = (fitting_marks(text) for text in texts if "." in text or "," in text)
    votes = Counter(islice((marks[0] for marks in fits if len(marks) == 1), _VOTES))
    return votes.most_common(1)[0][0] if votes else None


def doubtful_numbers(texts: Iterable[str]) -> list[str]:
    """The numbers that are a thousand times larger with one decimal mark than with the other."""
    return [
        text for text in texts if ("." in text or "," in text) and len(fitting_marks(text)) == 2
    ]


def continuous_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The mark that avoids a thousandfold jump among numbers such as 987 and 1.012."""
    numbers = [text for text in texts if len(fitting_marks(text)) == 2]
    jumps = {}
    for mark in _MARKS:
        sizes = [size for text in numbers if (size := abs(parse_number(text, mark) or 0.0))]
        jumps[mark] = np.abs(np.diff(np.log10(sizes))).max(initial=0.0)
    smooth = [mark for mark in _MARKS if jumps[mark] < 2]
    return smooth[0] if len(smooth) == 1 else None


def read_numbers(cells: Cells, mark: DecimalMark) -> tuple[Array, Mask]:
    """The values, NaN where there is none, and which cells are neither numbers nor null markers."""
    if cells.dtype.kind in "fiu":
        values = np.where(np.isinf(cells), np.nan, np.asarray(cells, dtype=np.float64))
    elif (plain := _all_plain(cells, mark)) is not None:
        values = plain
    else:
        sign = _MARKS[mark]
        values = np.array(
            [
                # Nearly every cell is bare digits around one mark, which need no pattern.
                float(cell.replace(sign, "."))
                if type(cell) is str and cell.replace(sign, "", 1).isdecimal()
                else _value(cell, mark)
                for cell in cells.tolist()
            ]
        )
    unreadable = np.isinf(values)
    return np.where(unreadable, np.nan, values), unreadable


def _all_plain(cells: Cells, mark: DecimalMark) -> Array | None:
    """The usual column, of nothing but digits around a point, read in bulk."""
    if not isinstance(cells, np.ndarray) or cells.dtype != TEXT or mark != "point":
        return None
    texts: list[str] = np.asarray(cells).tolist()
    if "".join(texts).encode().translate(None, b"0123456789."):
        return None
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:  # an empty cell, or 1.2.3
        return None


def _value(cell: object, mark: DecimalMark) -> float:
    """NaN for a null marker, and infinity, which is no price either, for anything unreadable."""
    text = text_of(cell)
    if is_null(text):
        return math.nan
    value = parse_number(text, mark if isinstance(cell, str) else "point")
    return math.inf if value is None else value
