"""A portfolio's published series: its recorded days, after today's positions on the days before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from volmon.analysis.adaptive import with_interval
from volmon.analysis.daily import Analysis
from volmon.analysis.forecaster import Paths, Volatility
from volmon.analysis.health import is_beyond, track_health
from volmon.analysis.members import forms
from volmon.analysis.moves import Moves
from volmon.analysis.settings import Tail
from volmon.analysis.shocks import SEVERITIES, Shock, ShockScores
from volmon.arrays import Array, Mask, Rows
from volmon.bayes.mixtures import Mixture
from volmon.bayes.warped import KNOTS, Warped, warp_of
from volmon.portfolios.factors import STILL
from volmon.portfolios.horizon import HorizonRisk
from volmon.portfolios.model import RiskModel
from volmon.portfolios.positions import Holding, NetPosition, gross_value, net_positions
from volmon.risk.instruments import Returns


@dataclass(frozen=True)
class Forecast:
    """A portfolio's figures on one evening, for the day after."""

    value_at_risk_99: float
    """For the day as it really is, whose P&L it judges."""
    headline_value_at_risk_99: float
    volatility: float
    days_per_year: float
    weights: tuple[float, ...]
    """Of the forms, which with a VaR make the whole distribution."""
    gross_value: float
    nav: float | None = None
    horizon: HorizonRisk | None = None
    """Over the portfolio's own, where it has one and there was a run."""
    warp: tuple[float, ...] = ()
    """How options bend that distribution."""
    headline_warp: tuple[float, ...] = ()

    @classmethod
    def of(cls, model: RiskModel, entry: int = -1, nav: float | None = None) -> Self:
        analysis = model.analysis
        assert isinstance(analysis.headline, Mixture)
        return cls(
            float(analysis.value_at_risk[analysis.tail][entry]),
            model.value_at_risk(entry),
            float(analysis.forecaster.volatility.estimate[entry]),
            float(analysis.moves.days_per_year[entry if entry < 0 else entry - 1]),
            tuple(analysis.headline.weights[:, entry].tolist()),
            gross_value(model.holdings),
            nav,
            None,
            *(
                tuple(each.warp[:, entry].tolist())
                for each in (analysis.forecasts, analysis.headline)
                if isinstance(each, Warped)
            ),
        )

    def resized(self, value_at_risk_99: float) -> Self:
        size = value_at_risk_99 / self.value_at_risk_99
        return replace(
            self,
            value_at_risk_99=value_at_risk_99,
            headline_value_at_risk_99=size * self.headline_value_at_risk_99,
            volatility=size * self.volatility,
        )


@dataclass(frozen=True)
class RecordedDay:
    day: date
    forecast: Forecast
    pnl: float
    note: str = ""
    """Says so while any of the P&L is estimated."""
    rarity_days: float = np.nan
    shock: Shock | None = None
    after: Forecast | None = None
    """Issued on its own evening, where that is not what the next recorded day was judged by."""

    @classmethod
    def of(cls, model: RiskModel, row: int, nav: float | None) -> Self:
        """As the positions of a model had it."""
        analysis = model.analysis
        day = analysis.moves.days[row].item()
        pnl, rarity = float(model.pnl[row]), float(analysis.shock_scores.rarity_days[row])
        shock = next((shock for shock in analysis.shocks if shock.day == day), None)
        # Today's options were idle on most past days, beside which any move of theirs looks rare.
        tail = Tail.LOWER if pnl < 0 else Tail.UPPER
        if model.options and not is_beyond(abs(pnl), analysis.value_at_risk[tail][row]):
            shock, rarity = None, np.nan
        note = analysis.moves.frame["data_note"].iloc[row]
        return cls(day, Forecast.of(model, row, nav), pnl, note, rarity, shock)


@dataclass(frozen=True)
class Revalued:
    """What was held through a watched day, as it began, and its markets' moves."""

    holdings: tuple[Holding, ...]
    returns: Returns
    recorded_pnl: float

    @property
    def positions(self) -> dict[str, NetPosition]:
        """By symbol, with an option's terms or any type but a share."""
        held = (each for each in net_positions(self.holdings) if each.line.symbol != STILL)
        named = ((f"{p.line.symbol} {p.line.terms or p.line.type}", p) for p in held)
        return {name.removesuffix(" share"): position for name, position in named}

    @property
    def implied_pnl(self) -> float:
        """The part of the day's P&L that real prices do not give."""
        priced = float(NetPosition(self.holdings).pnl(self.returns))
        return rest if abs(rest := self.recorded_pnl - priced) >= 0.005 else 0.0


@dataclass(frozen=True, eq=False)
class _AsIssued:
    """A forecaster that repeats what was issued, and goes on from today's positions."""

    todays: Analysis
    entries: Rows
    forecasts: Mixture
    volatility: Volatility[Array]

    @property
    def scale(self) -> Array:
        """Of today's positions throughout, so that a larger book is not a crisis."""
        return self.todays.forecaster.scale[self.entries]

    @property
    def traits(self) -> dict[str, float]:
        return self.todays.forecaster.traits

    @property
    def widening(self) -> Array:
        return self.todays.forecaster.widening[self.entries]

    def extra_ahead(self, row: int, days: int) -> Array:
        return self.todays.forecaster.extra_ahead(int(self.entries[row]), days)

    def paths_before(self, row: int) -> Paths:
        return self.todays.forecaster.paths_before(int(self.entries[row]))


@dataclass(frozen=True, eq=False, kw_only=True)
class RecordedAnalysis(Analysis):
    todays: Analysis
    """Of today's positions throughout."""
    entries: Rows
    """For each row and the next day, the entry of `todays` for the same date."""
    recorded: Sequence[RecordedDay]
    is_watched: bool
    """If so, the days before the recorded ones count for nothing."""

    @classmethod
    def of(
        cls, model: RiskModel, recorded: Sequence[RecordedDay], nav: float | None, is_watched: bool
    ) -> Self:
        todays, moves = model.analysis, model.analysis.moves
        dates = np.array([each.day for each in recorded], dtype="M8[D]")
        first = int(moves.days.searchsorted(dates[0])) if recorded else len(moves)
        entries = np.concatenate([np.arange(first), moves.days.searchsorted(dates), [len(moves)]])
        judging = [*(each.forecast for each in recorded), Forecast.of(model)]
        evenings = [None, *(each.after for each in recorded[:-1]), None]
        issued = [own or each for own, each in zip(evenings, judging, strict=False)]

        def joined(earlier: Array, later: Sequence[float] | Array) -> Array:
            return np.append(earlier[:first], later)

        def mixture(own: object, issued: Sequence[Forecast], prefix: str) -> Mixture:
            assert isinstance(own, Mixture)
            form = Mixture(
                forms(of_a_book=True), 1.0, np.array([each.weights for each in issued]).T
            )
            warps = [getattr(each, f"{prefix}warp") for each in issued]
            if any(warps):
                form = Warped(
                    forms(of_a_book=True),
                    1.0,
                    form.weights,
                    np.transpose([w or KNOTS for w in warps]),
                )
            value_at_risk = np.array([getattr(e, f"{prefix}value_at_risk_99") for e in issued])
            scale = joined(np.asarray(own.scale), value_at_risk / form.value_at_risk(0.99))
            weights = np.hstack([own.weights[:, :first], form.weights])
            if isinstance(form, Warped):
                return Warped(
                    forms(of_a_book=True),
                    scale,
                    weights,
                    np.hstack([warp_of(own)[:, :first], form.warp]),
                )
            return Mixture(forms(of_a_book=True), scale, weights)

        volatility = joined(todays.forecaster.volatility.estimate, [f.volatility for f in issued])
        spliced = Moves.of_pnl(
            np.append(moves.days[:first], dates),
            joined(model.pnl, [each.pnl for each in recorded]),
            moves.next_day,
            joined(np.append(0, moves.days_per_year), [each.days_per_year for each in issued])[1:],
            moves.lengths.extra_variance[entries],
            [*moves.frame["data_note"].iloc[:first], *(each.note for each in recorded)],
        ).announcing([each.among(entries) for each in moves.lengths.announcements], moves.coming)
        forecasts = mixture(todays.forecasts, judging, "")
        navs = [each.nav or nav for each in judging]
        return cls(
            spliced,
            todays.model,
            todays.shocks_per_year,
            todays.tail,
            todays.evidence,
            _AsIssued(todays, entries, forecasts, with_interval(volatility)),
            lead_day=None,
            full_days=mixture(todays.headline, issued, "headline_"),
            todays=todays,
            entries=entries,
            recorded=recorded,
            is_watched=is_watched,
            navs=np.append(np.full(first, nav), np.array(navs)) if nav else None,
        )

    @property
    def first_recorded(self) -> int:
        return len(self.moves) - len(self.recorded)

    @property
    def provisional_days(self) -> Mask:
        return self.todays.provisional_days[self.entries[:-1]]

    @cached_property
    def table(self) -> pd.DataFrame:
        first_real = self.first_recorded if self.is_watched else len(self.moves)
        return super().table.assign(hypothetical=np.arange(len(self.moves)) < first_real)

    @cached_property
    def health(self) -> pd.DataFrame:
        value_at_risk = self.value_at_risk[self.tail][:-1].copy()
        value_at_risk[: self.first_recorded * self.is_watched] = np.nan
        return track_health(self.moves, value_at_risk, self.tail)

    @cached_property
    def regime(self) -> pd.DataFrame:
        percentile = self.todays.regime["percentile"].to_numpy()[self.entries[:-1]]
        return super().regime.assign(percentile=percentile)

    @cached_property
    def shocks(self) -> tuple[Shock, ...]:
        first = self.recorded[0].day if self.recorded else date.max
        earlier = (shock for shock in self.todays.shocks if shock.day < first)
        return *earlier, *(each.shock for each in self.recorded if each.shock)

    @cached_property
    def shock_scores(self) -> ShockScores:
        scores, first = self.todays.shock_scores, self.first_recorded
        severity = [SEVERITIES.index(e.shock.severity if e.shock else "") for e in self.recorded]
        return replace(
            scores,
            rarity_days=np.append(
                scores.rarity_days[:first], [e.rarity_days for e in self.recorded]
            ),
            severity=np.append(scores.severity[:first], severity).astype(np.intp),
        )
