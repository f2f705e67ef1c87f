"""The positions that were added, sold or resized, and what each did to the VaR."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from volmon.arrays import Array
from volmon.portfolios.correlations import believed_correlation
from volmon.portfolios.model import RiskModel
from volmon.portfolios.positions import NetPosition

Action = Literal["added", "sold", "resized", "expired"]


@dataclass(frozen=True)
class Trade:
    symbol: str
    action: Action
    value_before: float
    """As the latest day began."""
    value: float
    value_at_risk_99: float
    """Its part of the change from positions. The parts add up."""


def traded_keys(held: RiskModel, now: RiskModel) -> list[Hashable]:
    """A value that moves with its price is no trade, and nor is a line that is split in two."""

    def amounts(model: RiskModel) -> dict[Hashable, Counter[tuple[str, bool]]]:
        found: dict[Hashable, Counter[tuple[str, bool]]] = defaultdict(Counter)
        for each in (h for h in model.holdings if not h.has_expired):
            line = each.line
            stated = {("quantity", line.hedged): line.quantity, ("value", line.hedged): line.value}
            found[each.key].update(stated)
        return found

    before, after = amounts(held), amounts(now)
    return [
        key
        for key in dict.fromkeys([*after, *before])
        if not all(math.isclose(before[key][k], after[key][k]) for k in {*before[key], *after[key]})
    ]


def trades_between(held: RiskModel, now: RiskModel, added: float) -> tuple[Trade, ...]:
    """`added` is shared out by each trade's covariance with the book halfway through trading."""
    if not (keys := traded_keys(held, now)):
        return ()
    factors = {each.symbol: each for model in (held, now) for each in model.panel.factors}
    panel = now.panel
    if factors.keys() != panel.columns.keys():
        panel = RiskModel.of((*now.holdings, *held.holdings), factors, now.shocks_per_year).panel
    correlation, nothing = believed_correlation(panel), NetPosition(())

    def risks(position: NetPosition) -> Array:
        sizes = np.zeros(len(panel.factors))
        sizes[[panel.columns[symbol] for symbol in position.symbols]] = position.sensitivities
        return np.asarray(sizes * panel.if_open[-1])

    first, last = (risks(NetPosition(model.holdings)) for model in (held, now))
    pull = correlation @ (first + last)
    volatilities = sum(math.sqrt(abs(float(each @ correlation @ each))) for each in (first, last))
    scale = (held.value_at_risk(-2) + now.value_at_risk(-2)) / (volatilities**2 or math.inf)
    was, has = ({each.key: each for each in model.positions} for model in (held, now))
    pairs = [(was.get(key, nothing), has.get(key, nothing)) for key in keys]
    parts = scale * np.array([(risks(new) - risks(old)) @ pull for old, new in pairs])
    weights = np.abs(parts) if parts.any() else np.ones(len(parts))
    parts += (added - parts.sum()) * weights / weights.sum()
    trades = (
        Trade(
            (new if new.holdings else old).line.label,
            _action(old, new, now.panel.last_day),
            old.value,
            new.value,
            part,
        )
        for (old, new), part in zip(pairs, parts.tolist(), strict=True)
    )
    return tuple(sorted(trades, key=lambda each: -abs(each.value_at_risk_99)))


def _action(old: NetPosition, new: NetPosition, day: date) -> Action:
    if old.value and (old.line.expiry or date.max) <= day:
        return "expired"
    return "resized" if old.value and new.value else "sold" if old.value else "added"
