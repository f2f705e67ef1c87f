"""A mixture seen through a rising broken line, as an option's payoff bends its market's moves."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from volmon.arrays import Array, Rows
from volmon.bayes.mixtures import Mixture
from volmon.bayes.predictive import Distribution, Numbers

# Closest where VaR is read. The first and last pieces go on for ever.
_SIDE = np.array([0.5, 1, 1.5, *np.linspace(2, 4.1, 8), 4.5, 5, 6, 7, 9, 13, 22, 40, 75])
KNOTS = np.concatenate([-_SIDE[::-1], [0], _SIDE])
_LEAST_SLOPE = 1e-200


@dataclass(frozen=True)
class Warped(Mixture):
    """`scale` times a function of the forms' mixture. `warp` has its value at each knot, by row."""

    warp: Array

    @cached_property
    def _plain(self) -> Mixture:
        return Mixture(self.forms, 1.0, self.weights)

    @cached_property
    def _slopes(self) -> Array:
        return np.asarray(np.maximum(np.diff(self.warp.T) / np.diff(KNOTS), _LEAST_SLOPE).T)

    def quantile(self, probability: Numbers) -> Array:
        z = self._plain.quantile(probability)
        piece = self._piece(z)
        rise = _at(self._slopes, piece) * (z - KNOTS[piece])
        return np.asarray(self.scale * (_at(self.warp, piece) + rise))

    def cdf(self, x: Numbers) -> Array:
        return self._plain.cdf(self._inverse(x))

    def density(self, x: Numbers) -> Array:
        z = self._inverse(x)
        slope = _at(self._slopes, self._piece(z)) * self.scale
        return np.asarray(np.maximum(self._plain.density(z) / slope, np.finfo(float).tiny))

    def partial_mean(self, x: Numbers) -> Array:
        z = self._inverse(x)
        return self._mean_up_to(self._piece(z), self._plain.cdf(z), self._plain.partial_mean(z))

    def expected_shortfall(self, level: float) -> Array:
        """By probability, since a payoff may be flat at its VaR."""
        z = self._plain.quantile(1 - level)
        below = self._mean_up_to(self._piece(z), 1 - level, self._plain.partial_mean(z))
        return -below / (1 - level)

    @property
    def mean(self) -> Array:
        return np.asarray(self._pieces[0].sum(axis=0) * self.scale)

    @property
    def variance(self) -> Array:
        """That among the pieces' means, with the share that this misses of the plain mixture's."""
        masses, moments = (np.diff(each, axis=0) for each in self._at_knots)

        def among(parts: Array) -> Array:
            away = parts - masses * parts.sum(axis=0)
            return np.asarray((away**2 / np.maximum(masses, 1e-12)).sum(axis=0))

        whole = among(self._pieces[0]) / among(moments) * self._plain.variance
        return np.asarray(whole * np.square(self.scale))

    def mirrored(self) -> Self:
        return replace(super().mirrored(), warp=-self.warp[::-1])

    def _piece(self, z: Array) -> Rows:
        return np.asarray(KNOTS[1:-1].searchsorted(z))

    def _inverse(self, x: Numbers) -> Array:
        y = x / self.scale
        piece = np.asarray(sum(y > row for row in self.warp[1:-1]))
        z = KNOTS[piece] + (y - _at(self.warp, piece)) / _at(self._slopes, piece)
        return np.asarray(z.clip(-1e6, 1e6))

    @cached_property
    def _at_knots(self) -> tuple[Array, Array]:
        """The plain CDF and partial mean at the pieces' ends."""
        masses, moments = _tables(self.forms)
        return masses @ self.weights, moments @ self.weights

    @cached_property
    def _pieces(self) -> tuple[Array, Array]:
        """What each adds to the mean, and its line's value at zero."""
        masses, moments = (np.diff(each, axis=0) for each in self._at_knots)
        at_zero = self.warp[:-1] - (self._slopes.T * KNOTS[:-1]).T
        return at_zero * masses + self._slopes * moments, at_zero

    def _mean_up_to(self, piece: Rows, mass: Numbers, moment: Array) -> Array:
        (parts, at_zero), (masses, moments) = self._pieces, self._at_knots
        total = _at(parts.cumsum(axis=0) - parts, piece)
        total = total + _at(at_zero, piece) * (mass - _at(masses, piece))
        total = total + _at(self._slopes, piece) * (moment - _at(moments, piece))
        return np.asarray(total * self.scale)


def warp_of(forecasts: Distribution) -> Array:
    """With axes (knot, day). A plain mixture's is a straight line."""
    if isinstance(forecasts, Warped):
        return forecasts.warp
    return np.broadcast_to(KNOTS[:, None], (len(KNOTS), len(forecasts)))


def _at(table: Array, pieces: Rows) -> Array:
    """Each day's entry in its own row of the table."""
    return np.asarray(table[pieces, *map(np.arange, table.shape[1:])])


@lru_cache(maxsize=8)
def _tables(forms: tuple[Distribution, ...]) -> tuple[Array, Array]:
    masses = [[0, *form.cdf(KNOTS[1:-1]), 1] for form in forms]
    moments = [[0, *form.partial_mean(KNOTS[1:-1]), float(form.mean)] for form in forms]
    return np.array(masses).T, np.array(moments).T
