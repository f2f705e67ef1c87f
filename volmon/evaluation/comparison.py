"""volmon's forecasts beside each peer's, on the same days."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from volmon.analysis.daily import MarketAnalysis, analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.arrays import Array
from volmon.bayes.predictive import Distribution
from volmon.evaluation.coverage import (
    Coverage,
    ShortfallTest,
    judge_expected_shortfall,
    judge_value_at_risk,
)
from volmon.evaluation.peers import (
    FITTED_PEERS,
    SHORTEST_SAMPLE,
    Forecasts,
    peer_forecasts,
)
from volmon.evaluation.plan import Span
from volmon.evaluation.scores import (
    SCORES,
    Advantage,
    confidence_set,
    daily_losses,
    diebold_mariano,
)

VOLMON = "volmon"  # the model under test, whichever it is
TITLES = {
    VOLMON: "volmon",
    "range_tarch": "TARCH with range",
    "tarch": "TARCH",
    "egarch": "EGARCH",
    "gjr": "GJR-GARCH",
    "garch_t": "GARCH-t",
    "riskmetrics": "RiskMetrics",
    "historical": "Historical simulation",
    "adaptive": "Adaptive model",
    "normal": "Normal filter",
    "laplace": "Laplace filter",
}
CLOSE_ONLY_GARCH = ("garch_t", "gjr", "tarch", "egarch")
_OWN_MODELS = ("adaptive", "normal", "laplace")


@dataclass(frozen=True, slots=True)
class ModelRecord:
    """One model over the scored days. The mappings are by score, and omit what cannot be had."""

    log_score: float | None  # higher is better
    qlike: float | None
    quantile_loss: float | None
    advantages: Mapping[str, Advantage]  # volmon's over this model, by score
    confidence_set_p: Mapping[str, float]
    value_at_risk_99: Coverage
    expected_shortfall_975: ShortfallTest | None
    fits: int
    failed_fits: int


def gather_forecasts(analysis: MarketAnalysis, span: Span, quick: bool) -> dict[str, Forecasts]:
    """volmon's forecasts of the scored days, then those of every peer that can make them."""
    frame = analysis.bars.frame
    names = ["riskmetrics"]
    if span.first_scored >= SHORTEST_SAMPLE:
        names += ["historical", *(() if quick else FITTED_PEERS)]
    rows = frame["log_return"].notna().to_numpy().nonzero()[0][span.first_scored : span.stop]
    if "range_tarch" in names and not frame["has_range"].iloc[: rows[-1]].any():
        names.remove("range_tarch")
    forecasts = peer_forecasts(frame, names, span.first_scored, span.stop)

    table = analysis.table.iloc[rows]
    forecasts[VOLMON] = Forecasts(
        table.assign(value_at_risk_975=analysis.forecasts[rows].value_at_risk(0.975))
    )
    for name in _OWN_MODELS:
        if name != analysis.model.name:
            other = analyze_market(analysis.bars, ModelSettings.of(name=name))
            forecasts[name] = _tabulate(other.forecasts[rows], table["log_return"])
    return {name: forecasts[name] for name in TITLES if name in forecasts}


def _tabulate(forecasts: Distribution, returns: "pd.Series[float]") -> Forecasts:
    """Only the columns that are scored: a whole daily table takes several times as long."""
    columns = {
        "forecast_volatility": forecasts.volatility,
        "log_score": forecasts.log_density(np.asarray(returns, dtype=np.float64)),
        "value_at_risk_99": forecasts.value_at_risk(0.99),
        "value_at_risk_975": forecasts.value_at_risk(0.975),
        "expected_shortfall_975": forecasts.expected_shortfall(0.975),
    }
    return Forecasts(pd.DataFrame(columns, returns.index))


def compare_models(
    returns: Array, forecasts: Mapping[str, Forecasts], quick: bool
) -> dict[str, ModelRecord]:
    """Score and test every model. `quick` skips the confidence sets, which are bootstrapped."""
    losses = {name: daily_losses(returns, model.table) for name, model in forecasts.items()}
    sets = {
        score: confidence_set({name: own[score] for name, own in losses.items() if score in own})
        for score in (() if quick else SCORES)
    }

    def record(name: str, table: pd.DataFrame) -> ModelRecord:
        means = {score: float(loss.mean()) for score, loss in losses[name].items()}
        shared = [score for score in means if name != VOLMON and score in losses[VOLMON]]
        return ModelRecord(
            log_score=-means["log_score"] if "log_score" in means else None,
            qlike=means.get("qlike"),
            quantile_loss=means.get("quantile_loss"),
            advantages={
                score: diebold_mariano(losses[name][score] - losses[VOLMON][score])
                for score in shared
            },
            confidence_set_p={score: found[name] for score, found in sets.items() if name in found},
            value_at_risk_99=judge_value_at_risk(returns, table["value_at_risk_99"].to_numpy()),
            expected_shortfall_975=judge_expected_shortfall(
                returns,
                table["value_at_risk_975"].to_numpy(),
                table["expected_shortfall_975"].to_numpy(),
            ),
            fits=forecasts[name].fits,
            failed_fits=forecasts[name].failed_fits,
        )

    return {name: record(name, model.table) for name, model in forecasts.items()}
