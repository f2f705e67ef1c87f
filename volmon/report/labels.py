"""Places for a chart's labels that never cover each other or the data, nor leave the frame.

Everything is in dots, counted rightwards and upwards.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from volmon.arrays import Array
from volmon.report.bands import ShockMark

MOST_LABELS = 40
_DISTANCES = [0.9 + 1.3 * step for step in range(14)]  # from the point, in lines of text
_SHARES_TO_THE_LEFT = (0.5, 1.0, 0.0)

Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def overlaps(self, others: Array | Sequence["Box"]) -> bool:
        left, bottom, right, top = np.reshape(others, (-1, 4)).T
        across, up = (left < self.right) & (right > self.left), bottom < self.top
        return bool(np.any(across & up & (top > self.bottom)))


@dataclass(frozen=True)
class Label:
    words: str
    box: Box
    leader: tuple[Point, Point]


def place_labels(
    marks: Iterable[tuple[ShockMark, Point]],
    spans: Array,
    frame: Box,
    line: float,
    width_of: Callable[[str], float],
) -> list[Label]:
    """Marks come most important first. A label without room loses its name, or is left out.

    `spans` has a row (x, bottom, top) for each vertical stretch of data to keep clear.
    """
    # The margin covers the markers at the ends of spans.
    data = spans[:, [0, 1, 0, 2]] + line * np.array([-1, -1, 1, 1]) / 3
    taken: list[Box] = []

    def candidates(mark: ShockMark, x: float, y: float) -> Iterator[Label]:
        for words in dict.fromkeys([mark.label, mark.size]):
            width, is_named = width_of(words), words != mark.size
            for box in _places(x, y, width, line, frame, mark.value > 0, is_named):
                end = min(max(x, box.left), box.right), min(max(y, box.bottom), box.top)
                yield Label(words, box, ((x, y), end))

    def claims(label: Label) -> list[Box]:
        (left, bottom, right, top), (xs, ys) = label.box, zip(*label.leader, strict=True)
        padded = Box(left - line / 2, bottom - line / 10, right + line / 2, top + line / 10)
        return [padded, Box(min(xs), min(ys), max(xs), max(ys))]

    labels = []
    for mark, (x, y) in list(marks)[:MOST_LABELS]:
        for label in candidates(mark, x, y) if frame.left <= x <= frame.right else ():
            if not label.box.overlaps(data) and not any(b.overlaps(taken) for b in claims(label)):
                labels.append(label)
                taken += [label.box, claims(label)[1]]
                break
    return labels


def _places(
    x: float, y: float, width: float, line: float, frame: Box, is_rise: bool, is_named: bool
) -> Iterator[Box]:
    """Boxes inside the frame, best first: above a rise or below a fall, then beside it.

    None lies across zero, where it would pass for a move the other way. Only a name is worth a
    long leader.
    """
    near = _DISTANCES[:3]
    corners = [
        (
            max(frame.left, min(x - share * width, frame.right - width)),
            y + distance * line if is_rise else y - distance * line - line,
        )
        for distance, share in product(_DISTANCES if is_named else near, _SHARES_TO_THE_LEFT)
    ]
    for distance in near if is_named else ():
        lefts = (x - distance * line - width, x + distance * line)
        corners += [(left, y - line / 2) for left in lefts]
    for left, bottom in corners:
        if frame.left <= left <= frame.right - width and frame.bottom <= bottom <= frame.top - line:
            yield Box(left, bottom, left + width, bottom + line)
