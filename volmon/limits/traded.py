"""A book beside the one that some trades would make of it, with each limit's use on both."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from volmon.limits.gauges import LimitUse
from volmon.portfolios.book import Book

_OF_THE_PAST = ("pnl", "change", "health", "shock", "shock_rarity_days", "data_note")


@dataclass(frozen=True)
class AfterTrades:
    trades: Sequence[tuple[str, float]]
    book: Book
    limits: Sequence[tuple[LimitUse, LimitUse]]
    """Before and after. A day's loss and past breaches do not change, and are left out."""

    @property
    def value_at_risk_99(self) -> float:
        return self.book.value_at_risk_99

    def as_dict(self) -> dict[str, Any]:
        risk = {name: it for name, it in self.book.as_dict().items() if name not in _OF_THE_PAST}
        return risk | {
            "trades": [{"symbol": symbol, "value": value} for symbol, value in self.trades],
            "limits": [
                after.as_dict() | {"before": before.as_dict()} for before, after in self.limits
            ],
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class BookWithTrades(Book):
    after_trades: AfterTrades

    @classmethod
    def of(cls, book: Book, after_trades: AfterTrades) -> Self:
        own = {each.name: getattr(book, each.name) for each in fields(Book)}
        return cls(**own, after_trades=after_trades)

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"after_trades": self.after_trades.as_dict()}
