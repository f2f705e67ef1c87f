"""One series' whole history, analysed: forecasts, their scores, volatility and shocks."""

from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

import numpy as np
import pandas as pd

from volmon.analysis.adaptive import AdaptiveFilter
from volmon.analysis.announced import names_by_row
from volmon.analysis.evidence import WARM_UP_DAYS, Evidence, gather_evidence
from volmon.analysis.forecaster import Forecaster, Volatility
from volmon.analysis.forgetting import forgetting
from volmon.analysis.health import is_beyond, track_health
from volmon.analysis.lead import LeadScales, match_lead
from volmon.analysis.moves import Moves
from volmon.analysis.plain import LIKELIHOODS, PlainFilter
from volmon.analysis.regime import REGIMES, regimes_as_issued, track_regime
from volmon.analysis.settings import (
    DEFAULT_DISCOUNT,
    DEFAULT_SHOCKS_PER_YEAR,
    ModelSettings,
    ShockSettings,
    Tail,
)
from volmon.analysis.shocks import SEVERITIES, Shock, ShockScores, describe_shocks, score_shocks
from volmon.arrays import Array, Mask, Rows
from volmon.bayes.predictive import Distribution
from volmon.errors import ThinHistoryError
from volmon.prices.bars import CheckedBars
from volmon.text import count, percent

PROVISIONAL_DAYS = 250
# The first close, the warm-up's returns, and one day to judge.
FEWEST_DAYS = WARM_UP_DAYS + 2
_LONGEST_WAIT = 5  # days
_DEFAULT_MODEL = ModelSettings()


@dataclass(frozen=True, eq=False)
class Analysis:
    """Each figure is worked out when it is first read."""

    moves: Moves
    model: ModelSettings
    shocks_per_year: float
    tail: Tail
    """Whose losses the breaches, health and ten-day figures are about."""
    evidence: Evidence
    forecaster: Forecaster
    lead_day: date | None
    """The lead's close behind the next day's forecast; None if that rests on own history."""
    bars: CheckedBars | None = None
    """The prices behind the moves, for whatever shows a price. The analysis never reads them."""
    full_days: Distribution | None = None
    """A portfolio's forecasts, had every position traded on each day and on the one before."""
    navs: Array | None = None
    """A portfolio's as each day began, and then now. Today's stands in for one not recorded."""

    @property
    def last_day(self) -> date:
        return self.moves.last_day

    @property
    def provisional(self) -> bool:
        return bool(self.provisional_days[-1])

    @property
    def provisional_days(self) -> Mask:
        """Whether the history was still short after each bar."""
        return self.evidence.days_learned[1:] + 1 < PROVISIONAL_DAYS

    @cached_property
    def forecasts(self) -> Distribution:
        """Of the log return of each row of the table, and then of the next trading day."""
        return self.forecaster.forecasts.scaled(np.sqrt(self.moves.lengths.sessions))

    @property
    def headline(self) -> Distribution:
        """Behind the VaR that is published and limited. Never widened by days that went missing."""
        return self.forecaster.forecasts if self.full_days is None else self.full_days

    @property
    def next_volatility(self) -> Volatility[float]:
        """Annualized: the volatility behind the next trading day's forecast, as an ordinary day.

        It differs from the table's last row only when the lead has closed on a later date.
        """
        latest = self.forecaster.paths_before(len(self.moves)).volatility.item()
        daily = self.forecaster.volatility
        ends = daily.estimate, daily.low, daily.high
        since = latest / daily.estimate[-1]
        return Volatility(*(float(self._annualized(each)[-1] * since) for each in ends))

    @cached_property
    def table(self) -> pd.DataFrame:
        frame, forecasts = self.moves.frame, self.forecasts[:-1]
        log_return, volatility = frame["log_return"].to_numpy(), self.forecaster.volatility
        regimes = regimes_as_issued(
            self.forecaster.scale[1:], self.provisional_days, self.moves.false_rows
        )
        outcome = self.moves.outcome
        # A fall through zero has no log return to score.
        severity = np.where(
            np.isneginf(outcome), SEVERITIES.index("extreme"), self.shock_scores.severity
        )
        columns = {
            **({"close": self.bars.frame["close"]} if self.bars else {}),
            "log_return": frame["log_return"],
            "forecast_volatility": forecasts.volatility,
            "value_at_risk_99": self.value_at_risk[Tail.LOWER][:-1],
            "expected_shortfall_975": forecasts.expected_shortfall(0.975),
            "log_score": forecasts.log_density(log_return),
            "pit": forecasts.cdf(log_return),
            "annualized_volatility": self._annualized(volatility.estimate),
            "annualized_volatility_low": self._annualized(volatility.low),
            "annualized_volatility_high": self._annualized(volatility.high),
            "shock": _words(SEVERITIES, severity),
            "shock_rarity_days": self.shock_scores.rarity_days.copy(),
            "data_note": frame["data_note"],
            "regime": _words(REGIMES, regimes),
            "breach": is_beyond(self.tail * outcome, self.value_at_risk[self.tail][:-1]),
            "value_at_risk_99_short": self.value_at_risk[Tail.UPPER][:-1],
            "announcement": self.announcements[:-1],
        }
        return pd.DataFrame(columns, index=frame.index, copy=False)

    @cached_property
    def announcements(self) -> pd.api.extensions.ExtensionArray:
        """The names of those on each row of the table, and then on the next trading day."""
        return _words(*names_by_row(self.moves.lengths.announcements, len(self.moves) + 1))

    def widened_by(self, entry: int) -> str:
        """The announcements that a headline forecast counts. A holiday may come before them."""
        entry %= len(self.moves) + 1
        if not self.forecaster.widening[entry] > 1:
            return ""
        names, places = names_by_row(self.moves.lengths.announcements, entry + _LONGEST_WAIT)
        return next((names[place] for place in places[entry:] if place), "announcements")

    @property
    def announced_variance(self) -> Array:
        """The ordinary days of variance that they were believed to add to each of those days."""
        return self.moves.lengths.sessions * (self.forecaster.widening**2 - 1)

    @cached_property
    def health(self) -> pd.DataFrame:
        return track_health(self.moves, self.value_at_risk[self.tail][:-1], self.tail)

    @cached_property
    def regime(self) -> pd.DataFrame:
        return track_regime(self.table, self.daily_budget)

    @property
    def daily_budget(self) -> Array:
        """The shocks expected on each day."""
        return np.asarray(self.shocks_per_year / self.moves.days_per_year)

    @cached_property
    def shocks(self) -> tuple[Shock, ...]:
        volatility = self._annualized(self.forecaster.volatility.estimate)
        return describe_shocks(self.moves, self.shock_scores, volatility, list(self.announcements))

    @property
    def weights(self) -> dict[str, float]:
        """The next forecast's weight on each trait. Traits that exclude each other sum to 1."""
        return self.forecaster.traits

    @property
    def weights_in_words(self) -> str:
        """The traits with the most weight, as in "70% normal tails, 85% reacts to falls"."""
        least = min(0.5, max(self.weights.values()))
        leading = {trait: weight for trait, weight in self.weights.items() if weight >= least}
        return ", ".join(f"{percent(weight)} {trait}" for trait, weight in leading.items())

    @cached_property
    def value_at_risk(self) -> dict[Tail, Array]:
        """At 99%, of each of the `forecasts`."""
        return {tail: tail * self.forecasts.quantile(0.5 + 0.49 * tail) for tail in Tail}

    @cached_property
    def shock_scores(self) -> ShockScores:
        return score_shocks(self.moves, self.evidence, self.shocks_per_year)

    def _annualized(self, daily: Array) -> Array:
        """From a forecaster's entries to the belief after each bar."""
        return np.asarray(daily[1:] * np.sqrt(self.moves.days_per_year))


def analyze_market(
    bars: CheckedBars,
    model: ModelSettings = _DEFAULT_MODEL,
    shocks_per_year: float = DEFAULT_SHOCKS_PER_YEAR,
    lead: Analysis | None = None,
    tail: Tail = Tail.LOWER,
) -> Analysis:
    """Run a model over the bars. Raises InputError if there are too few.

    Only the adaptive model follows a lead, and no market follows itself.
    """
    shocks_per_year = ShockSettings.of(shocks_per_year=shocks_per_year).shocks_per_year
    evidence_of = cache(gather_evidence)
    moves = Moves.of_bars(bars) if len(bars.frame) else None
    days = int(evidence_of(moves.learnable).days_learned[-1]) + 1 if moves else 0
    if moves is None or days < FEWEST_DAYS:
        raise ThinHistoryError(
            f"too little history: it has {count(days, 'usable day')} and needs {FEWEST_DAYS}; "
            "give a longer series"
        )

    if model.name != "adaptive" or (lead and lead.moves.frame.equals(moves.frame)):
        lead = None
    lead_for = cache(lambda some: _lead_scales(some, lead) if lead else None)

    def run(some: Moves) -> Forecaster:
        if model.name == "adaptive":
            return AdaptiveFilter(evidence_of(some), lead_for(some))
        discount = model.discount or DEFAULT_DISCOUNT
        return PlainFilter(evidence_of(some), LIKELIHOODS[model.name], discount)

    evidence = evidence_of(moves.learnable)
    forecaster, scales = forgetting(moves, run), lead_for(moves.learnable)
    lead_day = scales.last_day if scales else None
    return Analysis(moves, model, shocks_per_year, tail, evidence, forecaster, lead_day, bars)


def _words(words: tuple[str, ...], places: Rows) -> pd.api.extensions.ExtensionArray:
    """Much quicker than having pandas convert each day's word."""
    return pd.array(words, dtype="str").take(places)


def _lead_scales(moves: Moves, lead: Analysis) -> LeadScales:
    forecast_days = np.append(moves.days, np.datetime64(moves.next_day))
    return match_lead(forecast_days, lead.moves.days, lead.forecaster.scale[1:])
