"""What one bar, beside the month before it, says against its own close."""

import math
from dataclasses import dataclass

from volmon.market.kinds import SeriesKind
from volmon.prices.bars import Fault

# What people and programs write where they have no price.
PLACEHOLDERS = (0.0, 1.0, 99.0, 999.0, 9999.0, 99999.0, 999999.0)

# In multiples of the month's mean absolute move.
FAR = 5
OUTSIZED = 6
OUTSIZED_WITHOUT_RANGE = 10
_WILD = 30

# Four for three and five for four are left out: markets really fall that far, as in October 1987.
# So are the likes of 9 and 11, which are far more often a ten with that day's own move.
_SPLITS = (2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50, 100, 1000)
_RATIOS = (1.5, *map(float, _SPLITS), *(1 / each for each in _SPLITS))
_BESIDE_A_DECADE = 0.15  # the move of a day that is still likelier than any other ratio
_NEAR_A_SPLIT = 0.05  # of the split's own size, in logs
SMALLEST_JUMP = 0.3  # three for two, less a good day's rise
_ANY_RATIO = math.log(2.5)  # from here on, a jump is doubted whatever ratio it is near
SMALLEST_RATE_JUMP = 2.0  # percentage points
_ORDINARY_RANGE = 3  # times the month's mean range
_NARROW_RANGE = 0.1  # of the jump

_DECADE = math.log(10)
_NEAR_A_DECADE = 0.4
_NEAR_A_TENTH = 0.1  # a share can really lose nine tenths in a day, so that jump must be nearer
_TURBULENT = 0.03  # a mean absolute return from which a price may reach zero unseen


@dataclass(frozen=True)
class Jump:
    """A bar as moves from the previous close, in its kind's measure. NaN stands for unknown."""

    move: float
    gap: float  # to the open
    traded: float  # from the low to the high
    outside: float  # how much further from its range the close lies than the last one did
    usual_move: float
    usual_range: float

    def is_beyond(self, multiple: float) -> bool:
        return abs(self.move) > multiple * self.usual_move

    @property
    def is_otherwise_ordinary(self) -> bool:
        """A real crash has a wide range, even when it comes overnight."""
        is_wide = self.traded > _NARROW_RANGE * abs(self.move)
        return not is_wide or self.traded <= _ORDINARY_RANGE * self.usual_range


def doubt_about(jump: Jump, close: float, kind: SeriesKind) -> Fault | None:
    """Why a move may not be the market's, or None if nothing speaks against it."""
    is_placeholder = close in PLACEHOLDERS and jump.is_beyond(OUTSIZED_WITHOUT_RANGE)
    if not (kind.is_additive or is_placeholder) and _is_change_of_unit(jump):
        return Fault.UNIT_CHANGE
    if jump.outside > FAR * jump.usual_move and jump.is_beyond(FAR):
        return Fault.FAR_OUTSIDE_RANGE
    if kind.is_additive:
        is_wild = abs(jump.move) > SMALLEST_RATE_JUMP and jump.is_beyond(_WILD)
        return Fault.FALSE_CLOSE if is_wild and jump.is_otherwise_ordinary else None
    # A bar that traded on both sides of such a close did reach it.
    if is_placeholder and not jump.outside < 0:
        return Fault.PLACEHOLDER
    if not (jump.is_otherwise_ordinary and jump.is_beyond(OUTSIZED)):
        return None
    if kind is SeriesKind.PRICE and split_ratio(jump):
        return Fault.LIKELY_SPLIT
    return Fault.FALSE_CLOSE if abs(jump.move) > _ANY_RATIO else None


def split_ratio(jump: Jump) -> float | None:
    """The new shares for each old one that would explain the open or the close."""
    for move in (jump.gap, jump.move):
        left = {ratio: abs(move + math.log(ratio)) for ratio in _RATIOS}
        for ratio in (10.0, 0.1):
            if left[ratio] < _BESIDE_A_DECADE:
                return ratio
        ratio = min(left, key=left.__getitem__)
        if left[ratio] < _NEAR_A_SPLIT * abs(math.log(ratio)):
            return ratio
    return None


def _is_change_of_unit(jump: Jump) -> bool:
    power = round(jump.move / _DECADE)
    distance = abs(jump.move - power * _DECADE)
    if power == -1:
        return distance < _NEAR_A_TENTH and not jump.traded > math.log(2)
    return power != 0 and (distance < _NEAR_A_DECADE or abs(power) > 1)


def fell_through_zero(before: float, high: float, low: float, close: float, usual: float) -> bool:
    """Whether a close of zero or below is a price, and not a placeholder or a stray minus sign."""
    if -close in PLACEHOLDERS or abs(math.log(-close / before)) < FAR * usual:
        return False
    return low <= close <= high if high > low else usual > _TURBULENT and -close < FAR * before
