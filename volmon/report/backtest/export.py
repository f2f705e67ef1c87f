"""A backtest for programs: results.json, and a table with a row for each market."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from volmon.analysis.settings import DEFAULT_DISCOUNT
from volmon.evaluation import coverage, peers, scores
from volmon.evaluation.horizons import TEN_DAY_PATHS
from volmon.evaluation.market import MarketBacktest
from volmon.evaluation.results import Results
from volmon.json_types import json_ready
from volmon.report.backtest.verdict.paragraphs import verdict
from volmon.version import VERSION


def results_dict(results: Results) -> dict[str, Any]:
    """Only JSON's types; a figure that cannot be had is None."""
    return _overview(results) | {"markets": [_market(market) for market in results.markets]}


def json_pieces(results: Results) -> Iterator[str]:
    """`results_dict` as JSON, a market at a time so that thousands fit in memory."""
    yield json.dumps(_overview(results), indent=1, allow_nan=False).removesuffix("\n}")
    for position, market in enumerate(results.markets):
        yield ",\n  " if position else ',\n "markets": [\n  '
        yield json.dumps(_market(market), allow_nan=False)
    yield "\n ]\n}\n"


def settings(results: Results) -> dict[str, Any]:
    plan, model = results.plan, results.plan.model
    return {
        "model": model.name,
        "discount": None if model.name == "adaptive" else model.discount or DEFAULT_DISCOUNT,
        "shocks_per_year": plan.shocks_per_year,
        "emails_per_year": plan.emails_per_year,
        "lead": results.lead and results.lead.symbol,
        "crisis": plan.crisis and plan.crisis.name,
        "from": plan.start,
        "to": plan.end,
        "history_from": plan.history_from,
        "quick": plan.quick,
        "refit_every_days": peers.REFIT_EVERY,
        "longest_fit_days": peers.LONGEST_SAMPLE,
        "significance": coverage.SIGNIFICANCE,
        "confidence_set_size": scores.CONFIDENCE_SET_SIZE,
        "ten_day_paths": TEN_DAY_PATHS,
    }


def data_sha256(results: Results) -> str:
    """One hash of the prices of every market and of the lead, whatever their order."""
    digests = {market.data_sha256 for market in results.markets} | {results.lead_sha256 or ""}
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()


def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("arch", "numpy", "pandas", "scipy")}


def summary_table(results: Results) -> pd.DataFrame:
    """The headline figures, indexed by symbol."""

    def row(market: MarketBacktest) -> dict[str, Any]:
        advantage, coverage = (
            market.advantage_over(market.best_peer),
            market.volmon.value_at_risk_99,
        )
        shortfall, alerts = market.volmon.expected_shortfall_975, market.detection.rules["volmon"]
        return {
            "symbol": market.market.symbol,
            "name": market.market.name,
            "first_day": market.first_day,
            "last_day": market.last_day,
            "days": market.days,
            "log_score": market.volmon.log_score,
            "best_peer": market.best_peer,
            "lead": advantage.mean,
            "lead_p_value": advantage.p_value,
            "breaches": coverage.breaches,
            "breach_rate": coverage.rate,
            "kupiec_p": coverage.kupiec_p,
            "z2": shortfall and shortfall.z2,
            "z2_threshold": shortfall and shortfall.threshold,
            "shocks_per_year": alerts.alerts_per_year,
            "events_caught": len(alerts.caught),
            "events": len(market.detection.events),
        }

    table = pd.DataFrame(map(row, results.markets)).set_index("symbol")
    return table.astype(dict.fromkeys(["lead_p_value", "kupiec_p", "z2", "z2_threshold"], float))


def _overview(results: Results) -> dict[str, Any]:
    overview = {
        "version": VERSION,
        "libraries": library_versions(),
        "settings": settings(results),
        "data_sha256": data_sha256(results),
        "verdict": verdict(results),
        "failures": results.failures,
        "across": results.across,
        **({"desk": results.desk} if results.desk else {}),
    }
    return {key: json_ready(value) for key, value in overview.items()}


def _market(market: MarketBacktest) -> dict[str, Any]:
    figures, exposure = json_ready(market), market.exposure
    identity = figures.pop("market")
    del figures["exposure"]
    keys = {"advantages": "volmon_lead", "advantage": "volmon_lead"}
    return {
        **{key: identity[key] for key in ("symbol", "name", "region", "kind")},
        exposure.key: exposure.amount,
        "tail": exposure.tail.name.lower(),
        "best_peer": market.best_peer,
        "best_close_only_garch": market.best_close_only_garch,
        **_renamed(figures, keys | {"log_return": exposure.kind.unit.column}),
    }


def _renamed(figures: Any, keys: Mapping[str, str]) -> Any:
    if isinstance(figures, dict):
        return {keys.get(key, key): _renamed(value, keys) for key, value in figures.items()}
    return [_renamed(item, keys) for item in figures] if isinstance(figures, list) else figures
