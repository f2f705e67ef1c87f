"""Predictive distributions: what a Gamma belief says about the next observation.

Parameters are numbers, or arrays with one entry for each day. A day with NaN parameters has no
forecast, and gives NaN everywhere.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

from volmon.arrays import Array, Mask
from volmon.errors import InputError

Numbers: TypeAlias = float | Array
Selection: TypeAlias = int | slice | NDArray[np.integer[Any]] | Mask

# For these the CDF is a short series, many times quicker than SciPy's general function.
_SERIES_DEGREES = range(2, 32, 2)
# The series subtracts from a half, so a tail smaller than this has lost too many digits.
_SMALLEST_SERIES_TAIL = 1e-7


@dataclass(frozen=True)
class Distribution(ABC):
    """Forecasts of one quantity. Indexing picks days, which lie along the parameters' last axis."""

    @abstractmethod
    def log_density(self, x: Numbers) -> Array: ...

    @abstractmethod
    def cdf(self, x: Numbers) -> Array: ...

    @abstractmethod
    def quantile(self, probability: Numbers) -> Array: ...

    @abstractmethod
    def partial_mean(self, x: Numbers) -> Array:
        """The integral of `t·density(t)` up to x."""

    @property
    @abstractmethod
    def variance(self) -> Array: ...

    @property
    def mean(self) -> Array:
        return np.zeros_like(self.variance)

    @property
    def volatility(self) -> Array:
        """The standard deviation."""
        return np.sqrt(self.variance)

    def density(self, x: Numbers) -> Array:
        return np.exp(self.log_density(x))

    def value_at_risk(self, level: float) -> Array:
        """The loss, as a positive number, that is exceeded with probability `1 − level`."""
        return -self.quantile(tail_probability(level))

    def expected_shortfall(self, level: float) -> Array:
        """The mean loss, as a positive number, beyond the value at risk."""
        tail = tail_probability(level)
        return -self.partial_mean(self.quantile(tail)) / tail

    @abstractmethod
    def scaled(self, factor: Numbers) -> Self:
        """The distribution of the quantity times a positive factor."""

    def mirrored(self) -> "Distribution":
        """The distribution of minus the quantity, whose value at risk is a short position's."""
        return Mirrored(self)

    def __getitem__(self, days: Selection) -> Self:
        picked = {name: _pick(value, days) for name, value in self._by_day().items()}
        return replace(self, **picked)

    def __len__(self) -> int:
        return max((value.shape[-1] for value in self._by_day().values()), default=1)

    def _by_day(self) -> dict[str, Array]:
        parameters = {field.name: getattr(self, field.name) for field in fields(self)}
        return {k: v for k, v in parameters.items() if isinstance(v, np.ndarray) and v.ndim}


def _pick(parameter: Array, days: Selection) -> Array:
    if isinstance(days, slice):
        return parameter[..., days]
    # Indexing by an array would change the layout, and with it the speed and order of later sums.
    return parameter.take(np.arange(parameter.shape[-1])[days], axis=-1)


def tail_probability(level: float) -> float:
    if not 0 < level < 1:
        raise InputError(f"level must be above 0 and below 1, such as 0.99; got {level}")
    return 1 - level


@dataclass(frozen=True)
class Mirrored(Distribution):
    """Minus a quantity."""

    original: Distribution

    def log_density(self, x: Numbers) -> Array:
        return self.original.log_density(-x)

    def cdf(self, x: Numbers) -> Array:
        return 1 - self.original.cdf(-x)

    def quantile(self, probability: Numbers) -> Array:
        return -self.original.quantile(1 - probability)

    def partial_mean(self, x: Numbers) -> Array:
        return self.original.partial_mean(-x) - self.original.mean

    @property
    def mean(self) -> Array:
        return -self.original.mean

    @property
    def variance(self) -> Array:
        return self.original.variance

    def scaled(self, factor: Numbers) -> Self:
        return replace(self, original=self.original.scaled(factor))

    def __getitem__(self, days: Selection) -> Self:
        return replace(self, original=self.original[days])

    def __len__(self) -> int:
        return len(self.original)


@dataclass(frozen=True)
class StudentT(Distribution):
    """A zero-mean normal whose precision is Gamma, with shape `degrees / 2`.

    >>> print(StudentT(5, scale=1.0).expected_shortfall(0.975).round(6))
    3.521577
    """

    degrees: Numbers
    scale: Numbers

    def log_density(self, x: Numbers) -> Array:
        log_kernel = np.log1p(np.square(x) * (1 / self._spread))
        return np.asarray(self._log_peak - (self.degrees + 1) / 2 * log_kernel)

    def cdf(self, x: Numbers) -> Array:
        if not (isinstance(self.degrees, int) and self.degrees in _SERIES_DEGREES):
            return np.asarray(scipy.special.stdtr(self.degrees, x / self.scale))
        tangent = np.asarray(x * self._spread**-0.5)
        below = _student_cdf_by_series(self.degrees, tangent)
        far = below < _SMALLEST_SERIES_TAIL
        if far.any():
            below[far] = scipy.special.stdtr(self.degrees, tangent[far] * math.sqrt(self.degrees))
        return below

    def quantile(self, probability: Numbers) -> Array:
        return np.asarray(self.scale * scipy.special.stdtrit(self.degrees, probability))

    def partial_mean(self, x: Numbers) -> Array:
        return -_ratio_or_infinity(
            (self._spread + np.square(x)) * self.density(x), self.degrees - 1
        )

    @property
    def variance(self) -> Array:
        return _ratio_or_infinity(self._spread, self.degrees - 2)

    def scaled(self, factor: Numbers) -> Self:
        return replace(self, scale=self.scale * factor)

    @cached_property
    def _spread(self) -> Numbers:
        return self.degrees * self.scale**2

    @cached_property
    def _log_peak(self) -> Array:
        return np.asarray(-scipy.special.betaln(0.5, self.degrees / 2) - np.log(self._spread) / 2)


@dataclass(frozen=True)
class DoubleLomax(Distribution):
    """A zero-mean Laplace whose rate is Gamma(shape, scale).

    The density is `shape / (2·scale) · (1 + |x| / scale)^−(shape + 1)`.
    """

    shape: Numbers
    scale: Numbers

    def log_density(self, x: Numbers) -> Array:
        log_peak = np.log(self.shape / (2 * self.scale))
        return np.asarray(log_peak - (self.shape + 1) * np.log1p(np.abs(x) / self.scale))

    def cdf(self, x: Numbers) -> Array:
        return np.asarray(~np.signbit(x) - np.copysign(self._tail(x), x))

    def quantile(self, probability: Numbers) -> Array:
        tail = np.minimum(probability, 1 - probability)
        distance = self.scale * np.expm1(-np.log(2 * tail) / self.shape)
        return np.asarray(np.copysign(distance, probability - 0.5))

    def partial_mean(self, x: Numbers) -> Array:
        tail_moment = (self.scale + self.shape * np.abs(x)) * self._tail(x)
        return -_ratio_or_infinity(tail_moment, self.shape - 1)

    @property
    def variance(self) -> Array:
        divisor = np.maximum(self.shape - 1, 0) * (self.shape - 2)
        return _ratio_or_infinity(2 * np.square(self.scale), divisor)

    def scaled(self, factor: Numbers) -> Self:
        return replace(self, scale=self.scale * factor)

    def _tail(self, x: Numbers) -> Array:
        return np.asarray(np.exp(-self.shape * np.log1p(np.abs(x) / self.scale)) / 2)


@dataclass(frozen=True)
class CompoundGamma(Distribution):
    """A Gamma with a known shape whose rate is Gamma(shape, scale): a scaled beta prime."""

    known_shape: float
    shape: Numbers
    scale: Numbers

    def log_density(self, x: Numbers) -> Array:
        ratio = np.maximum(x, 0) / self.scale
        both_shapes = self.known_shape + self.shape
        kernel = scipy.special.xlogy(self.known_shape - 1, ratio) - both_shapes * np.log1p(ratio)
        log_total = scipy.special.betaln(self.known_shape, self.shape) + np.log(self.scale)
        return np.where(np.less(x, 0), -np.inf, kernel - log_total)

    def cdf(self, x: Numbers) -> Array:
        return np.asarray(scipy.special.betainc(self.known_shape, self.shape, self._share(x)))

    def quantile(self, probability: Numbers) -> Array:
        share = scipy.special.betaincinv(self.known_shape, self.shape, probability)
        return np.asarray(self.scale * share / (1 - share))

    def partial_mean(self, x: Numbers) -> Array:
        return np.asarray(
            self.mean * scipy.special.betainc(self.known_shape + 1, self.shape - 1, self._share(x))
        )

    @property
    def mean(self) -> Array:
        return _ratio_or_infinity(self.known_shape * self.scale, self.shape - 1)

    @property
    def variance(self) -> Array:
        return _ratio_or_infinity(self.mean * (self.mean + self.scale), self.shape - 2)

    def scaled(self, factor: Numbers) -> Self:
        return replace(self, scale=self.scale * factor)

    def _share(self, x: Numbers) -> Array:
        positive = np.maximum(x, 0)
        return np.asarray(positive / (positive + self.scale))


def _ratio_or_infinity(moment: Numbers, divisor: Numbers) -> Array:
    """A moment that exists only while its divisor is positive."""
    with np.errstate(divide="ignore"):
        return np.asarray(moment / np.maximum(divisor, 0.0))


def _student_cdf_by_series(degrees: int, tangent: Array) -> Array:
    """For even ν: `1/2 + sin θ · (1/2 + cos²θ/4 + 3·cos⁴θ/16 + …)`, where `tan θ = t/√ν`."""
    cosine_squared = 1 / (1 + tangent * tangent)
    last, *others = (math.comb(2 * k, k) / 4**k / 2 for k in reversed(range(degrees // 2)))
    series = np.full_like(tangent, last)
    for coefficient in others:
        series *= cosine_squared
        series += coefficient
    series *= tangent
    series *= np.sqrt(cosine_squared)
    series += 0.5
    return series
