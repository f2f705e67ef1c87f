"""Forecasts that forget a false close, once the next day has shown it to be false.

The model runs over the history without such closes. That run knows too much on one evening, the
false close's own, so that evening's entry comes from a run that ends there.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from volmon.analysis.forecaster import Forecaster, Paths, Volatility
from volmon.analysis.moves import Moves
from volmon.arrays import Array
from volmon.bayes.predictive import Distribution

_Entries = TypeVar("_Entries")


def forgetting(moves: Moves, run: Callable[[Moves], Forecaster]) -> Forecaster:
    """`run` gives a model's forecaster for some moves."""
    informed = run(moves.learnable)
    misled = {row + 1: run(moves.before(row + 1).learnable) for row in moves.false_rows.tolist()}
    return _Forgetful(informed, misled) if misled else informed


@dataclass(frozen=True, eq=False)
class _Forgetful:
    informed: Forecaster
    misled: Mapping[int, Forecaster]  # by the row whose forecast rested on a false close

    @cached_property
    def forecasts(self) -> Distribution:
        return self._as_issued(lambda forecaster: forecaster.forecasts)

    @cached_property
    def volatility(self) -> Volatility[Array]:
        return self._as_issued(lambda forecaster: forecaster.volatility)

    @cached_property
    def scale(self) -> Array:
        return self._as_issued(lambda forecaster: forecaster.scale)

    @cached_property
    def widening(self) -> Array:
        return self._as_issued(lambda forecaster: forecaster.widening)

    @property
    def traits(self) -> dict[str, float]:
        return self.informed.traits

    def extra_ahead(self, row: int, days: int) -> Array:
        return self.misled.get(row, self.informed).extra_ahead(row, days)

    def paths_before(self, row: int) -> Paths:
        return self.misled.get(row, self.informed).paths_before(row)

    def _as_issued(self, read: Callable[[Forecaster], _Entries]) -> _Entries:
        entries = read(self.informed)
        for row, forecaster in self.misled.items():
            entries = _with_entry(entries, row, read(forecaster))
        return entries


def _with_entry(entries: _Entries, row: int, other: _Entries) -> _Entries:
    """An array, or a dataclass of them with days on the last axis, with one day from another."""
    if isinstance(entries, np.ndarray) and entries.ndim:
        changed = entries.copy()
        changed[..., row] = np.asarray(other)[..., row]
        return cast(_Entries, changed)
    if is_dataclass(entries) and not isinstance(entries, type):
        parts = {
            field.name: _with_entry(getattr(entries, field.name), row, getattr(other, field.name))
            for field in fields(entries)
        }
        return replace(entries, **parts)
    return entries
