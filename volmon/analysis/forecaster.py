"""What the daily analysis and the simulation ask of a model."""

from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from volmon.arrays import Array
from volmon.bayes.mixtures import Mixture
from volmon.bayes.predictive import Distribution

CREDIBLE_LEVEL = 0.9

_Figure = TypeVar("_Figure", float, Array)


@dataclass(frozen=True)
class Volatility(Generic[_Figure]):
    """A standard deviation with its credible interval."""

    estimate: _Figure
    low: _Figure
    high: _Figure


class Paths(Protocol):
    """A model's state on each of many imagined futures. Only its scales move."""

    @property
    def forecast(self) -> Mixture:
        """Of the next log return. Paths take the place of days, and share one set of weights."""

    @property
    def volatility(self) -> Array:
        """The estimate that the daily table would show, for each path."""

    @property
    def ten_day_factor(self) -> float:
        """What a sum of ten independent days' moves is multiplied by."""

    @property
    def reverts(self) -> bool:
        """Whether volatility has a usual value to return to. Otherwise no change is expected."""

    def after(self, log_returns: Array) -> Self:
        """The state after one more day, with one return for each path."""


class Forecaster(Protocol):
    """A model run over one market's history. Entry i of each array was known before bar i."""

    @property
    def forecasts(self) -> Distribution:
        """Of a single day's log return; NaN during the warm-up."""

    @property
    def volatility(self) -> Volatility[Array]:
        """Of an ordinary day, from what is dated no later than the bar before."""

    @property
    def scale(self) -> Array:
        """An ordinary day's expected absolute return, by the market's own history alone."""

    @property
    def widening(self) -> Array:
        """What announcements multiplied each forecast by."""

    @property
    def traits(self) -> dict[str, float]:
        """The weight that the latest forecast gives to each trait, such as "normal tails"."""

    def extra_ahead(self, row: int, days: int) -> Array:
        """The ordinary days of variance that announcements add to a bar and to the days after it.

        As it was believed on the evening before the bar.
        """

    def paths_before(self, row: int) -> Paths:
        """One path, standing where the model stood on the evening before a bar."""
