"""Words for the positions behind a portfolio's loss or risk, and for a cut in them."""

from collections.abc import Callable
from datetime import date

from volmon import text
from volmon.limits.remedies import Remedy
from volmon.portfolios.questions import Where
from volmon.view import MarketView, PortfolioView

_MOST_PARTS = 5


def loss_lines(subject: MarketView, day: date, where: Where = ()) -> list[str]:
    """The largest parts of a day's P&L, in whole amounts that add up."""
    book = subject.book if isinstance(subject, PortfolioView) else None
    if book is None:
        return []
    gains = (book.part(where) if where else book).positions_on(day)
    parts = sorted((each for each in gains if each.pnl), key=lambda each: -abs(each.pnl))
    resized = ["Its VaR was issued before these positions were known."] * book.was_resized_for(day)
    if len(parts) < 2:
        return resized
    total, named = round(sum(each.pnl for each in parts)), parts[:_MOST_PARTS]
    names = [each.name for each in named]
    if rest := len(parts) - len(named):
        names.append(text.count(rest, "other"))
    amounts = [round(each.pnl) for each in parts[: len(names) - 1]]
    amounts.append(total - sum(amounts))
    listed = ", ".join(f"{n} {text.signed(a, 0)}" for n, a in zip(names, amounts, strict=True))
    return [f"P&L of {text.signed(total, 0)}: {listed}.", *resized]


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
