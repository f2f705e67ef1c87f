"""What makes up a risk that is over its limit, and the smallest cut that gets back under."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from volmon.limits.figures import Trials
from volmon.limits.gauges import Gauge
from volmon.limits.settings import Unit
from volmon.portfolios.attribution import PositionRisk
from volmon.portfolios.book import Book
from volmon.portfolios.positions import Position

_MOST_PARTS = 3
_TRACE = 1e-9  # of a closed position, so that the book keeps its markets and their days
_DIGITS = 3  # of a cut or of what it leaves; the cut is rounded up


@dataclass(frozen=True)
class Part:
    position: PositionRisk
    share: float
    """Of the risk."""


@dataclass(frozen=True)
class Cut:
    position: PositionRisk | None
    """None for every position alike."""
    share: float
    figure: float
    """After the cut, in the limit's unit."""

    @property
    def amount(self) -> float:
        return self.share * abs(self.position.value) if self.position else math.nan


@dataclass(frozen=True)
class Remedy:
    parts: Sequence[Part]
    """Those that add most, the largest first."""
    cut: Cut | None
    """In one of them if that is enough. None if not even cutting all alike is."""


def remedy_for(gauge: Gauge, trials: Trials) -> Remedy:
    """For a standing limit that is broken now. Each figure is of a book rebuilt with the cut."""
    use, book = gauge.latest, gauge.book
    assert book
    model = book.model
    is_of_gross = not book.balance.nav and use.unit in (Unit.PER_CENT, Unit.TIMES)

    def figure_of(edited: Book) -> float:
        cost = trials.of_book(use.limit, edited).cost
        if use.unit is not Unit.PER_CENT or not is_of_gross:
            return cost
        sold = book.balance.gross_exposure - edited.balance.gross_exposure
        return cost / (gauge.size - sold or math.inf)

    per_unit = use.value / figure_of(book)

    @cache
    def after(keys: Collection[Hashable], share: float) -> float:
        if not share:
            return use.value
        left = max(1 - share, _TRACE)
        lines = (_scaled(h.line, left) if h.key in keys else h.line for h in model.holdings)
        return per_unit * figure_of(book.with_lines(lines))

    # A book's positions start with those of its model, in the same order.
    keys = {risk: net.key for net, risk in zip(model.positions, book.positions, strict=False)}
    parts = _parts(gauge, list(keys))
    best: Cut | None = None
    # The most risk for its size comes first, so that the others need trying only once.
    for part in sorted(parts, key=lambda p: (p.position.is_rate, abs(p.position.value) / p.share)):
        position, size = part.position, abs(part.position.value)
        if best and best.position and position.is_rate != best.position.is_rate:
            break  # a dv01 is no value to compare with
        own = (keys[position],)
        most = min(best.amount / size, 1.0) if best else 1.0
        share = _least_share(partial(after, own), use.line, most, size)
        if share and (best is None or share * size < best.amount):
            best = Cut(position, share, after(own, share))
    if best is None and not is_of_gross:
        share = math.floor(101 - 100 / use.use) / 100  # halving all halves every risk
        best = Cut(None, share, after(tuple(keys.values()), share))
    return Remedy(parts, best)


def _parts(gauge: Gauge, positions: Sequence[PositionRisk]) -> list[Part]:
    sizes = [each.contribution for each in positions]
    if gauge.figure and gauge.figure.parts:
        lost = dict(gauge.figure.parts)
        sizes = [lost.get(each.label, 0.0) for each in positions]
    total = math.fsum(sizes) or math.nan
    parts = [Part(each, size / total) for each, size in zip(positions, sizes, strict=True)]
    adding = [each for each in parts if each.share > 0 and each.position.value]
    return sorted(adding, key=lambda each: -each.share)[:_MOST_PARTS]


def _scaled(line: Position, factor: float) -> Position:
    stated = line.stated_value and line.stated_value * factor
    return replace(
        line, value=line.value * factor, quantity=line.quantity * factor, stated_value=stated
    )


def _least_share(
    after: Callable[[float], float], line: float, most: float, size: float
) -> float | None:
    """The least share of a position, up to `most`, whose cut brings a figure under the line."""
    from scipy.optimize import brentq

    enough = most
    if not after(most) <= line:
        # A deep cut can uncover a hedge. Squared risk is near a parabola, so try its lowest point.
        none, half, whole = (after(share * most) ** 2 for share in (0, 0.5, 1))
        bend = none - 2 * half + whole
        enough = most * (0.5 + (none - whole) / (4 * bend)) if bend > 0 else most
        if not (0 < enough < most and after(enough) <= line):
            return None
    share = brentq(lambda share: after(share) - line, 0, enough, xtol=1e-9, rtol=1e-6)
    smaller = max(min(share, 1 - share) * size, 1)
    finest = 1 if share * size >= 100 else 0.01
    step = max(10.0 ** (math.floor(math.log10(smaller)) + 1 - _DIGITS), finest) / size
    share = math.ceil(share / step) * step
    while share < enough and after(share) > line:
        share += step
    return float(min(share, enough))
