"""The day that a positions file speaks of."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, timedelta

from volmon.sources.tables.date_spellings import split_date

_MONTH = r"[^\W\d_]{3,9}\.?"
_DATE = re.compile(
    rf"(?<![\d.])(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?\.?[- ]?{_MONTH}[- ,]*(\d{{4}}|\d\d)"
    rf"|{_MONTH}[- ]\d\d?(st|nd|rd|th)?[-, ]+'?(\d{{4}}|\d\d))(?!\d)"
)
_ORDERS = ("dmy", "mdy", "ymd")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def dates_in(text: str) -> list[str]:
    """
    >>> dates_in("Account 1-2 as of 09:13 PM ET, Mar 15, 2024")
    ['Mar 15, 2024']
    """
    text = text[:300]
    starts = (_DATE.match(text, word.start()) for word in re.finditer(r"\w+", text))
    return [found[0] for found in starts if found and readings([found[0]])]


def readings(texts: Collection[str]) -> list[dict[str, date]]:
    """Each text's day, under every order of day, month and year that fits them all."""
    days = ({text: _day(text, order) for text in texts} for order in _ORDERS)
    fitting = [{t: day for t, day in each.items() if day} for each in days if all(each.values())]
    return fitting[:2] if len(fitting) == len(_ORDERS) else fitting


def _day(text: str, order: str) -> date | None:
    if re.fullmatch(r"[3-6]\d{4}", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text))
    if written := split_date(text):
        orders = written.orders.split()
        if len(orders) > 1 and (order not in orders or order == "ymd"):
            return None
        parts = dict(zip(order if len(orders) > 1 else orders[0], written[:3], strict=True))
        with suppress(ValueError):
            return date(parts["y"] + 2000 * (parts["y"] < 100), parts["m"], parts["d"])
    return None
