"""volmon's forecasts beside each peer's, on the same days."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from volmon.analysis.daily import Analysis, analyze_market
from volmon.analysis.settings import ModelSettings, Tail
from volmon.evaluation.coverage import (
    Coverage,
    ShortfallTest,
    judge_expected_shortfall,
    judge_value_at_risk,
)
from volmon.evaluation.days import Days
from volmon.evaluation.dcc import MOST_MARKETS, dcc_forecasts
from volmon.evaluation.peers import (
    FITTED_PEERS,
    SHORTEST_SAMPLE,
    Forecasts,
    dated_tarch,
    peer_forecasts,
    tabulate,
)
from volmon.evaluation.scores import (
    SCORES,
    Advantage,
    confidence_set,
    daily_losses,
    diebold_mariano,
)
from volmon.portfolios.model import RiskModel

VOLMON = "volmon"  # the model under test, whichever it is
CLOSE_ONLY_GARCH = ("garch_t", "gjr", "tarch", "egarch")
_OWN_MODELS = ("adaptive", "normal", "laplace")
_PORTFOLIO_GARCH = ("gjr", "tarch")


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


def gather_forecasts(days: Days, quick: bool, book: RiskModel | None) -> dict[str, Forecasts]:
    """volmon's forecasts of the position's gain on the scored days and then the peers'."""
    analysis, scored, first = days.analysis, days.scored, days.span.first_scored
    bars, can_fit = days.bars_for_peers, first >= SHORTEST_SAMPLE and not quick

    def own(model: Analysis) -> Forecasts:
        moves = model.forecasts[scored["row"].to_numpy()]
        gains = moves.mirrored() if analysis.tail is Tail.UPPER else moves
        return Forecasts(tabulate(gains, -scored["loss"]))

    forecasts = {VOLMON: own(analysis)}
    if book and can_fit and len(book.panel.factors) <= MOST_MARKETS:
        forecasts["dcc"] = dcc_forecasts(book, days)
    names = list(_PORTFOLIO_GARCH if book else FITTED_PEERS)[::-1] if can_fit else []
    if "range_tarch" in names and not bars["has_range"].iloc[:-1].any():
        names.remove("range_tarch")
    names += ["riskmetrics", "historical"] if first >= SHORTEST_SAMPLE else ["riskmetrics"]
    if can_fit and (extra := analysis.announced_variance[days.table["row"]]).any():
        forecasts["dated_tarch"] = dated_tarch(bars, extra, first)
    forecasts |= peer_forecasts(bars, names, first)
    for name in _OWN_MODELS:
        if analysis.bars and name != analysis.model.name:
            forecasts[name] = own(analyze_market(analysis.bars, ModelSettings.of(name=name)))
    return forecasts


def compare_models(
    scored: pd.DataFrame, forecasts: Mapping[str, Forecasts], quick: bool
) -> dict[str, ModelRecord]:
    """Score and test every model. `quick` skips the confidence sets, which are bootstrapped.

    A day around zero has no log return to score, but is held against VaR and ES like any other.
    """
    returns, scorable = -scored["loss"].to_numpy(), scored["log_return"].notna().to_numpy()
    losses = {
        name: daily_losses(returns[scorable], model.table[scorable])
        for name, model in forecasts.items()
    }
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
