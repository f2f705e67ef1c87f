"""Distributions built from others: two halves joined at a mode, and weighted averages."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from typing import Self

import numpy as np

from volmon.arrays import Array, Rows
from volmon.bayes.predictive import Distribution, Numbers

# Where forms are tabulated: close enough for a straight line to give a quantile to six digits.
_NODES = np.sinh(np.linspace(-7, 7, 10_001))

_Function = Callable[[Numbers], Array]


@dataclass(frozen=True)
class TwoPiece(Distribution):
    """One symmetric distribution's left half and another's right half, meeting at `mode`.

    The halves have the same height there, which settles the probability on each side.
    """

    left: Distribution
    right: Distribution
    mode: float

    @cached_property
    def left_mass(self) -> float:
        left_peak, right_peak = self.left.density(0.0), self.right.density(0.0)
        return float(right_peak / (left_peak + right_peak))

    def log_density(self, x: Numbers) -> Array:
        return self._walk_to(
            x,
            lambda z: self.left.log_density(z) + math.log(2 * self.left_mass),
            self.right.log_density,
        )

    def cdf(self, x: Numbers) -> Array:
        return self._walk_to(
            x,
            lambda z: 2 * self.left_mass * self.left.cdf(z),
            lambda z: 2 * (1 - self.left_mass) * self.right.cdf(z),
        )

    def quantile(self, probability: Numbers) -> Array:
        below = self.left.quantile(np.minimum(probability / self.left_mass, 1) / 2)
        above = self.right.quantile(np.minimum((1 - probability) / (1 - self.left_mass), 1) / 2)
        return self.mode + np.where(np.less(probability, self.left_mass), below, -above)

    def partial_mean(self, x: Numbers) -> Array:
        about_mode = self._walk_to(
            x,
            lambda z: 2 * self.left_mass * self.left.partial_mean(z),
            lambda z: 2 * (1 - self.left_mass) * self.right.partial_mean(z),
        )
        return about_mode + self.mode * self.cdf(x)

    @cached_property
    def mean(self) -> Array:
        left = 2 * self.left_mass * self.left.partial_mean(0.0)
        right = -2 * (1 - self.left_mass) * self.right.partial_mean(0.0)
        return self.mode + left + right

    @cached_property
    def variance(self) -> Array:
        about_mode = (
            self.left_mass * self.left.variance + (1 - self.left_mass) * self.right.variance
        )
        return about_mode - (self.mean - self.mode) ** 2

    def scaled(self, factor: Numbers) -> Self:
        halves = self.left.scaled(factor), self.right.scaled(factor)
        return type(self)(*halves, self.mode * float(factor))

    def mirrored(self) -> Self:
        return type(self)(self.right, self.left, -self.mode)

    def _walk_to(self, x: Numbers, left: _Function, right: _Function) -> Array:
        """Follow `left` as far as the mode, then add the change in `right` from there to x."""
        z = np.subtract(x, self.mode)
        # Half the work is saved for equal halves, and for risk, which is read far out on the left.
        if self.left == self.right or not (z > 0).any():
            return left(z)
        return left(z.clip(-np.inf, 0.0)) + (right(z.clip(0.0, np.inf)) - right(0.0))


@dataclass(frozen=True)
class Mixture(Distribution):
    """A weighted average of forms of about unit size, all at one scale.

    `weights` has a row for each form, and sums to 1 each day. If flat, it serves every day.
    """

    forms: tuple[Distribution, ...]
    scale: Numbers
    weights: Array

    def density(self, x: Numbers) -> Array:
        z = x / self.scale
        return self._average(form.density(z) for form in self.forms) / self.scale

    def log_density(self, x: Numbers) -> Array:
        return np.log(self.density(x))

    def cdf(self, x: Numbers) -> Array:
        z = x / self.scale
        return np.minimum(self._average(form.cdf(z) for form in self.forms), 1.0)

    def partial_mean(self, x: Numbers) -> Array:
        z = x / self.scale
        return self._average(form.partial_mean(z) for form in self.forms) * self.scale

    @property
    def mean(self) -> Array:
        return self._average(form.mean for form in self.forms) * self.scale

    @property
    def variance(self) -> Array:
        mean = self._average(form.mean for form in self.forms)
        square = self._average(form.variance + form.mean**2 for form in self.forms)
        return np.asarray((square - mean**2) * np.square(self.scale))

    def quantile(self, probability: Numbers) -> Array:
        """Inverts the mixture's own CDF, by bisection in a table of the forms' CDFs."""
        table = _cdf_table(self.forms)

        def cdf_at(nodes: Rows) -> Array:
            return self._average(row.take(nodes, mode="clip") for row in table)

        # The answer lies among the forms' own quantiles.
        ends = np.array([row.searchsorted(probability) for row in table])
        node = np.maximum(ends.min(axis=0) - 1, 0)
        for power in reversed(range(int((ends.max(axis=0) - node).max()).bit_length())):
            node = node + (cdf_at(node + 2**power) < probability) * 2**power
        node = np.minimum(node, len(_NODES) - 2)
        below, above = cdf_at(node), cdf_at(node + 1)
        with np.errstate(divide="ignore"):  # beyond the table, where its end must do
            share = np.clip((probability - below) / (above - below), 0, 1)
        return np.asarray((_NODES[node] + share * (_NODES[node + 1] - _NODES[node])) * self.scale)

    def scaled(self, factor: Numbers) -> Self:
        return replace(self, scale=self.scale * factor)

    def mirrored(self) -> Self:
        return replace(self, forms=tuple(form.mirrored() for form in self.forms))

    def _by_day(self) -> dict[str, Array]:
        return {
            name: each
            for name, each in super()._by_day().items()
            if name == "scale" or each.ndim > 1
        }

    def _average(self, of_forms: Iterable[Array]) -> Array:
        terms = (weight * each for weight, each in zip(self.weights, of_forms, strict=True))
        return np.asarray(reduce(np.add, terms))


@lru_cache(maxsize=8)
def _cdf_table(forms: tuple[Distribution, ...]) -> Array:
    return np.array([form.cdf(_NODES) for form in forms])
