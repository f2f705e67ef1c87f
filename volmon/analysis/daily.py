"""One market's whole history, analysed: forecasts, their scores, volatility and shocks."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from volmon.analysis.adaptive import AdaptiveFilter
from volmon.analysis.evidence import WARM_UP_DAYS, Evidence, gather_evidence
from volmon.analysis.forecaster import Forecaster, Volatility
from volmon.analysis.health import track_health
from volmon.analysis.lead import LeadCloses, match_lead
from volmon.analysis.plain import LIKELIHOODS, PlainFilter
from volmon.analysis.regime import classify_volatility, track_regime
from volmon.analysis.settings import (
    DEFAULT_DISCOUNT,
    DEFAULT_SHOCKS_PER_YEAR,
    ModelSettings,
    ShockSettings,
    Tail,
)
from volmon.analysis.shocks import Shock, ShockScores, describe_shocks, score_shocks
from volmon.arrays import Array
from volmon.bayes.predictive import Distribution
from volmon.errors import InputError
from volmon.market.bars import CheckedBars, days_of
from volmon.text import count, percent

PROVISIONAL_DAYS = 250
# The first close, the warm-up's returns, and one day to judge.
FEWEST_DAYS = WARM_UP_DAYS + 2
_DEFAULT_MODEL = ModelSettings()


@dataclass(frozen=True, eq=False)
class MarketAnalysis:
    """Each figure is worked out when it is first read."""

    bars: CheckedBars
    model: ModelSettings
    shocks_per_year: float
    tail: Tail
    """Whose losses the breaches, health and ten-day figures are about."""
    evidence: Evidence
    forecaster: Forecaster
    lead_day: date | None
    """The lead's close behind the next day's forecast; None if that rests on own history."""

    @property
    def last_day(self) -> date:
        return self.bars.last_day

    @property
    def provisional(self) -> bool:
        return _usable_days(self.evidence) < PROVISIONAL_DAYS

    @cached_property
    def forecasts(self) -> Distribution:
        """Of the log return of each row of the table, and then of the next trading day."""
        days_spanned = np.append(self.bars.frame["days_spanned"].to_numpy(), 1)
        return self.forecaster.forecasts.scaled(np.sqrt(days_spanned))

    @property
    def next_volatility(self) -> Volatility[float]:
        """Annualized: the volatility behind the next trading day's forecast."""
        daily = self.forecaster.volatility
        ends = daily.estimate, daily.low, daily.high
        return Volatility(*(float(self._annualized(each)[-1]) for each in ends))

    @cached_property
    def table(self) -> pd.DataFrame:
        frame, forecasts = self.bars.frame, self.forecasts[:-1]
        log_return, volatility = frame["log_return"].to_numpy(), self.forecaster.volatility
        estimate = self._annualized(volatility.estimate)
        columns = {
            "close": frame["close"],
            "log_return": frame["log_return"],
            "forecast_volatility": forecasts.volatility,
            "value_at_risk_99": self._value_at_risk[Tail.LOWER],
            "expected_shortfall_975": forecasts.expected_shortfall(0.975),
            "log_score": forecasts.log_density(log_return),
            "pit": forecasts.cdf(log_return),
            "annualized_volatility": estimate,
            "annualized_volatility_low": self._annualized(volatility.low),
            "annualized_volatility_high": self._annualized(volatility.high),
            "shock": self._shock_scores.severity,
            "shock_rarity_days": self._shock_scores.rarity_days.copy(),
            "data_note": frame["data_note"],
            "regime": classify_volatility(pd.Series(estimate, frame.index))["regime"],
            "breach": self.tail * log_return > self._value_at_risk[self.tail],
            "value_at_risk_99_short": self._value_at_risk[Tail.UPPER],
        }
        return pd.DataFrame(columns, index=frame.index, copy=False)

    @cached_property
    def health(self) -> pd.DataFrame:
        return track_health(self.table["log_return"], self._value_at_risk[self.tail], self.tail)

    @cached_property
    def regime(self) -> pd.DataFrame:
        return track_regime(self.table, self.daily_budget)

    @property
    def daily_budget(self) -> Array:
        """The shocks expected on each day."""
        return np.asarray(self.shocks_per_year / self.bars.frame["days_per_year"].to_numpy())

    @cached_property
    def shocks(self) -> tuple[Shock, ...]:
        volatility = self._annualized(self.forecaster.volatility.estimate)
        return describe_shocks(self.bars, self._shock_scores, volatility)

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
    def _value_at_risk(self) -> dict[Tail, Array]:
        return {tail: tail * self.forecasts[:-1].quantile(0.5 + 0.49 * tail) for tail in Tail}

    @cached_property
    def _shock_scores(self) -> ShockScores:
        return score_shocks(self.bars, self.evidence, self.forecaster.scale, self.shocks_per_year)

    def _annualized(self, daily: Array) -> Array:
        """From a forecaster's entries to the belief after each bar."""
        return np.asarray(daily[1:] * np.sqrt(self.bars.frame["days_per_year"].to_numpy()))


def analyze_market(
    bars: CheckedBars,
    model: ModelSettings = _DEFAULT_MODEL,
    shocks_per_year: float = DEFAULT_SHOCKS_PER_YEAR,
    lead: MarketAnalysis | None = None,
    tail: Tail = Tail.LOWER,
) -> MarketAnalysis:
    """Run a model over the bars. Raises InputError if there are too few.

    Only the adaptive model follows a lead, and no market follows itself.
    """
    shocks_per_year = ShockSettings.of(shocks_per_year=shocks_per_year).shocks_per_year
    evidence = gather_evidence(bars)
    if (days := _usable_days(evidence) if len(bars.frame) else 0) < FEWEST_DAYS:
        raise InputError(
            f"too little history: it has {count(days, 'usable day')} and needs {FEWEST_DAYS}; "
            "give a longer series"
        )

    forecaster: Forecaster
    lead_day = None
    if model.name != "adaptive":
        discount = model.discount or DEFAULT_DISCOUNT
        forecaster = PlainFilter(evidence, LIKELIHOODS[model.name], discount)
    elif lead is None or lead.bars.frame.equals(bars.frame):
        forecaster = AdaptiveFilter(evidence, lead_scale=None)
    else:
        closes = _lead_closes(bars, lead)
        forecaster, lead_day = AdaptiveFilter(evidence, closes.scale), closes.day[-1].item()
    return MarketAnalysis(bars, model, shocks_per_year, tail, evidence, forecaster, lead_day)


def _usable_days(evidence: Evidence) -> int:
    return int(evidence.days_learned[-1]) + 1


def _lead_closes(bars: CheckedBars, lead: MarketAnalysis) -> LeadCloses:
    forecast_days = np.append(days_of(bars.frame), np.datetime64(bars.next_day))
    return match_lead(forecast_days, days_of(lead.bars.frame), lead.forecaster.scale[1:])
