"""A portfolio's lines in groups: by any column of their file, or by currency or type."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from volmon.market.currencies import read_quote
from volmon.portfolios.attribution import Attribution
from volmon.portfolios.factors import STILL
from volmon.portfolios.model import RiskModel
from volmon.portfolios.positions import Holding, NetPosition, Portfolio, Position, net_positions
from volmon.portfolios.questions import Where
from volmon.text import suggest

UNLABELLED = "(none)"


@dataclass(frozen=True)
class Group:
    """Over the groups of one column, each figure adds up to that of the positions."""

    by: str
    name: str
    value: float
    """Without rates, whose size is their `dv01`."""
    dv01: float
    pnl: float
    currency_pnl: float
    """The part of `pnl` that comes from currencies' moves."""
    contribution: float


def _folded(words: str) -> str:
    return " ".join(words.replace("_", " ").casefold().split())


def _labels(line: Position, home: str | None) -> dict[str, str]:
    currency = read_quote(line.currency).currency if line.currency else home or ""
    own = {"currency": currency, "type": str(line.type), "symbol": line.symbol}
    return {_folded(heading): cell.strip() for heading, cell in line.columns} | own


def label_of(line: Position, column: str, home: str | None) -> str:
    return _labels(line, home).get(_folded(column)) or UNLABELLED


def is_in(line: Position, where: Where, home: str | None) -> bool:
    return all(_folded(label_of(line, column, home)) == _folded(name) for column, name in where)


def unknown_column(portfolio: Portfolio, columns: Iterable[str]) -> str:
    """Words for the first that no line has, or nothing."""
    known = {name: None for line in portfolio.positions for name in _labels(line, None)}
    for column in columns:
        if _folded(column) not in known:
            remedy = suggest(column, known, otherwise=f"use one of {', '.join(known)}")
            return f"the positions have no column {column[:60]!r}; {remedy}"
    return ""


def grouped(holdings: Iterable[Holding], column: str, home: str | None) -> dict[str, NetPosition]:
    """Labels that differ only in case or spacing are one group, under the first spelling."""
    held = (each for each in holdings if each.line.symbol != STILL)
    found = net_positions(held, lambda each: _folded(label_of(each.line, column, home)))
    return {label_of(each.line, column, home): each for each in found}


def groups_of(
    column: str, home: str | None, attribution: Attribution, held: RiskModel
) -> list[Group]:
    """With the latest day's P&L of what was `held` through it. The most risk comes first."""
    panel, returns = attribution.model.panel, held.returns_in(slice(-1, None))
    rates = {each.symbol for each in panel.factors if each.market.kind.is_additive}
    now, before = (grouped(each.holdings, column, home) for each in (attribution.model, held))
    names = {_folded(name): name for name in (*before, *now)}
    by_key = [{_folded(name): each for name, each in own.items()} for own in (now, before)]

    def group(key: str) -> Group:
        has, had = (each.get(key, NetPosition(())) for each in by_key)
        is_dv01 = [h.line.symbol in rates and not h.instrument.gross_value for h in has.holdings]
        values = [each.instrument.value for each in has.holdings]
        return Group(
            column,
            names[key],
            math.fsum(value for value, dv01 in zip(values, is_dv01, strict=True) if not dv01),
            math.fsum(value for value, dv01 in zip(values, is_dv01, strict=True) if dv01),
            had.pnl(returns).item(),
            had.currency_pnl(returns).item(),
            attribution.contribution(has),
        )

    return sorted(map(group, names), key=lambda each: -abs(each.contribution))
