"""A market's stored prices and their revisions, for a terminal."""

from collections.abc import Sequence

import pandas as pd
from rich.table import Table

from volmon import text
from volmon.prices.ledger.revisions import Change, Revision, in_use, priced
from volmon.report.terminal import plain_table

_HELD_ROWS = 5


def describe_bars(bars: pd.DataFrame) -> str:
    closes = priced(bars)["close"]
    if closes.empty:
        return "no prices"
    return (
        f"{text.count(len(closes), 'bar')}, {_days(closes.index)}, "
        f"last close {text.price(closes.iloc[-1])}"
    )


def describe_change(change: Change) -> str:
    closes = priced(change.rows)
    unpriced = change.rows.drop(closes.index)
    opened, emptied = (unpriced.index[test(unpriced["open"])] for test in (pd.notna, pd.isna))
    factors = [each.factor for each in change.rescalings if each.factor != 1]
    parts = [
        factors and f"history rescaled, its oldest restated prices by {factors[0]:.6g}",
        len(closes) and describe_bars(closes),
        len(opened) and f"the open of {_days(opened)}",
        len(emptied) and f"{text.count(len(emptied), 'empty day')}, {_days(emptied)}",
    ]
    return "; ".join(str(part) for part in parts if part) or "no price"


def revision_table(revisions: Sequence[Revision], limit: int) -> Table:
    """The latest `limit`, newest first, or all for 0."""
    standing = set(in_use(revisions))
    rows = [
        [
            str(number),
            f"{revision.stored_at:%Y-%m-%d %H:%M}",
            _state(revision, is_standing=revision in standing),
            revision.source,
            describe_change(revision.change),
        ]
        for number, revision in list(enumerate(revisions, 1))[-limit:]
    ]
    return plain_table(["Revision", "Stored (UTC)", "State", "Source", "Prices"], reversed(rows))


def _state(revision: Revision, is_standing: bool) -> str:
    if revision.hold:
        return f"held: {revision.hold.cause}"
    return "undone" if revision.use.changes_series and not is_standing else revision.use


def held_table(bars: pd.DataFrame, held: pd.DataFrame) -> Table:
    """The last few held closes, beside those in use."""
    shown = pd.DataFrame({"held": held["close"], "used": bars["close"].reindex(held.index)})
    return plain_table(
        ["Date", "Held close", "Close in use"],
        (
            [f"{day:%Y-%m-%d}", *(text.NO_VALUE if pd.isna(x) else text.price(x) for x in closes)]
            for day, *closes in shown.tail(_HELD_ROWS).itertuples()
        ),
    )


def _days(days: pd.Index) -> str:
    first, last = days[0].date(), days[-1].date()
    return str(first) if first == last else f"{first} to {last}"
