"""Whether new positions look like an accident, where ordinary trading does not."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from volmon import text
from volmon.portfolios.positions import Holding, net_positions
from volmon.portfolios.record.versions import Cause

_TENFOLD = 10 * (1 - 1e-9)
# One line that grows this much, and by half the portfolio, has gained zeros.
_SLIPPED = 100
# A dv01 has no value, so it counts as that of a five-year bond.
_VALUE_PER_DV01 = 2000


class Accident(NamedTuple):
    cause: Cause
    reason: str


def find_accident(good: Iterable[Holding], new: Iterable[Holding]) -> Accident | None:
    """Both are valued at the same closes."""
    (before, names), (after, new_names) = _sizes(good), _sizes(new)
    was, now = math.fsum(before.values()), math.fsum(after.values())
    if not was:
        return None
    names |= new_names
    changes = {key: after.get(key, 0.0) - before.get(key, 0.0) for key in names}
    largest = sorted(filter(changes.get, names), key=lambda key: -abs(changes[key]))
    listed = [
        f"{names[key]} from {text.money(before.get(key, 0))} to {text.money(after.get(key, 0))}"
        for key in largest
    ]
    went = f"the gross value went from {text.money(was)} to {text.money(now)}"
    what = f"({text.some(listed, 3)})"
    has_slipped = any(0 < _SLIPPED * before.get(k, 0) <= after.get(k, 0) > was / 2 for k in names)
    if now >= _TENFOLD * was or was >= _TENFOLD * now or has_slipped:
        return Accident(Cause.TENFOLD, f"{went} {what}")
    kept = math.fsum(min(size, after.get(key, 0.0)) for key, size in before.items()) / was
    if kept < 0.5 * (1 - 1e-9):
        keeps = f"they keep {text.percent(min(kept, 0.49))} of the last gross value"
        return Accident(Cause.LOST, f"{keeps} of {text.money(was)} {what}")
    return None


def _sizes(holdings: Iterable[Holding]) -> tuple[dict[Hashable, float], dict[Hashable, str]]:
    positions = [each for each in net_positions(holdings) if not each.line.is_currency]
    sizes = {each.key: each.gross_value or _VALUE_PER_DV01 * abs(each.value) for each in positions}
    return sizes, {each.key: each.line.symbol for each in positions}
