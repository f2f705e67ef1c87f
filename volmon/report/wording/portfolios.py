"""Words for the positions behind a portfolio's loss or risk, and for a cut in them."""

from collections.abc import Callable, Iterable
from datetime import date

from volmon import text
from volmon.limits.remedies import Remedy
from volmon.portfolios.questions import Where
from volmon.view import MarketView, PortfolioView

_MOST_PARTS = 5


def loss_lines(subject: MarketView, day: date, where: Where = ()) -> list[str]:
    """The largest parts of a day's P&L."""
    book = subject.book if isinstance(subject, PortfolioView) else None
    if book is None:
        return []
    gains = (book.part(where) if where else book).positions_on(day)
    parts = [(each.name, each.pnl) for each in gains if each.pnl]
    resized = ["Its VaR was issued before these positions were known."] * book.was_resized_for(day)
    if len(parts) < 2:
        return resized
    total = text.signed(sum(pnl for _, pnl in parts), 0)
    return [f"P&L of {total}: {largest_parts(parts)}.", *resized]


def largest_parts(gains: Iterable[tuple[str, float]]) -> str:
    """In whole amounts that add up."""
    parts = sorted((each for each in gains if each[1]), key=lambda each: -abs(each[1]))
    names = [name for name, _ in parts[:_MOST_PARTS]]
    if rest := len(parts) - len(names):
        names.append(text.count(rest, "other"))
    amounts = [round(pnl) for _, pnl in parts[: len(names) - 1]]
    amounts.append(round(sum(pnl for _, pnl in parts)) - sum(amounts))
    return ", ".join(f"{n} {text.signed(a, 0)}" for n, a in zip(names, amounts, strict=False))


def remedy_lines(remedy: Remedy, in_words: Callable[[float], str]) -> list[str]:
    """`in_words` writes a figure in the limit's unit."""
    parts = (f"{each.position.name} {text.percent(each.share)}" for each in remedy.parts)
    lines = [f"Adding most to it: {', '.join(parts)}."] if remedy.parts else []
    cut, alone = remedy.cut, "No single cut in these is enough."
    if cut is None:
        return [
            *lines,
            f"{alone} Nor is cutting all alike, as the limit is a share of their value.",
        ]
    after = f"brings it to {in_words(cut.figure)}"
    if cut.position is None:
        return [*lines, f"{alone} Cutting every position by {text.percent(cut.share)} {after}."]
    position, size = cut.position, abs(cut.position.value)
    what = f"the {position.name} short" if position.value < 0 else position.name
    what = f"the dv01 of {position.name}" if position.is_rate else what
    amount = text.number(cut.amount, 0 if cut.amount >= 100 else 2)
    return [*lines, f"Smallest cut: {what} by {amount} of its {text.money(size)}, which {after}."]
