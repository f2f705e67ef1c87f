"""The kinds of series, which differ in how a day's move is measured."""

from enum import StrEnum


class SeriesKind(StrEnum):
    PRICE = "price"
    RATE = "rate"
    VOLATILITY_INDEX = "volatility_index"
    PORTFOLIO = "portfolio"

    @property
    def is_additive(self) -> bool:
        """Whether a move is a plain difference, where otherwise it is a log return."""
        return self in (SeriesKind.RATE, SeriesKind.PORTFOLIO)

    @property
    def move_column(self) -> str:
        """What published tables and JSON call the move."""
        return {SeriesKind.RATE: "change", SeriesKind.PORTFOLIO: "pnl"}.get(self, "log_return")
