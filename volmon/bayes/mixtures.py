"""Distributions built from others: two halves joined at a mode, and weighted averages."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logit

from volmon.arrays import Array
from volmon.bayes.predictive import Distribution, Numbers

# A step this short, in units of the scale, leaves a tail quantile right to about six digits.
_LAST_STEP = 0.01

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
    """A weighted average of every form at every scale.

    `scale` has axes (scale, day). `weights` has axes (form, scale, day) and sums to 1 each day.
    """

    forms: tuple[Distribution, ...]
    scale: Array
    weights: Array

    def density(self, x: Numbers) -> Array:
        return self._average(x, lambda form, z: form.density(z), scale_power=-1)

    def log_density(self, x: Numbers) -> Array:
        return np.log(self.density(x))

    def cdf(self, x: Numbers) -> Array:
        return np.minimum(self._average(x, lambda form, z: form.cdf(z), scale_power=0), 1.0)

    def partial_mean(self, x: Numbers) -> Array:
        return self._average(x, lambda form, z: form.partial_mean(z), scale_power=1)

    @property
    def mean(self) -> Array:
        return self._moment([form.mean for form in self.forms], order=1)

    @property
    def variance(self) -> Array:
        square = self._moment([form.variance + form.mean**2 for form in self.forms], order=2)
        return square - self.mean**2

    def quantile(self, probability: Numbers) -> Array:
        """Inverts the mixture's own CDF; an average of the members' quantiles is only a start."""
        if self.scale.ndim == 1:
            one_day = replace(self, scale=self.scale[:, None], weights=self.weights[..., None])
            return one_day.quantile(probability).reshape(np.shape(probability))
        units = np.array([np.atleast_1d(form.quantile(probability)) for form in self.forms])
        # Wide members pull a tail quantile outward about as much as they do a cubic mean.
        by_form = (self.weights * self.scale**3).sum(axis=1)
        guess = np.cbrt((units**3 * by_form).sum(axis=0))
        ends = np.array([units * self.scale.min(axis=0), units * self.scale.max(axis=0)])
        days = self if len(self) == len(guess) else self[np.zeros(len(guess), dtype=int)]
        bracket = ends.min(axis=(0, 1)), ends.max(axis=(0, 1))
        return days._solve(np.broadcast_to(probability, guess.shape), guess, *bracket)

    def scaled(self, factor: Numbers) -> Self:
        return replace(self, scale=self.scale * factor)

    def mirrored(self) -> Self:
        return replace(self, forms=tuple(form.mirrored() for form in self.forms))

    def _solve(self, probability: Array, guess: Array, low: Array, high: Array) -> Array:
        """Newton's method on the log odds, which are nearly straight in the tails.

        It bisects where a step would leave the bracket. Each day stops by its own last step, so
        no day's answer depends on another day.
        """
        below = self.cdf(guess)
        excess = logit(below) - logit(probability)
        step = excess * below * (1 - below) / self.density(guess)
        x = guess - step
        again = np.minimum(np.abs(step), high - low) > _LAST_STEP * self.scale.min(axis=0)
        if again.any():
            low, high = np.where(excess < 0, guess, low), np.where(excess > 0, guess, high)
            retry = np.where((low < x) & (x < high), x, (low + high) / 2)
            x[again] = self[again]._solve(*(a[again] for a in (probability, retry, low, high)))
        return x

    def _moment(self, of_forms: list[Array], order: int) -> Array:
        by_scale = sum(of_form * w for of_form, w in zip(of_forms, self.weights, strict=True))
        return np.asarray((by_scale * self.scale**order).sum(axis=0))

    def _average(
        self, x: Numbers, of_form: Callable[[Distribution, Array], Array], scale_power: int
    ) -> Array:
        """The weighted sum of `of_form(form, x / scale) · scale^scale_power`."""
        # Axes are added where x has more than the days', such as many points for a single day.
        widen = (slice(None), *[np.newaxis] * (np.ndim(x) - self.scale.ndim + 1))
        scale = self.scale[widen]
        z = x / scale
        total = np.zeros_like(z)
        for form, weights in zip(self.forms, self.weights, strict=True):
            total += weights[widen] * of_form(form, z)
        if scale_power:
            total *= scale**scale_power
        return np.asarray(total.sum(axis=0))
