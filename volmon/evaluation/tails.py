"""Both 1% tails of the forecast, on the kinds of day that an average would hide."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.arrays import Mask, Rows
from volmon.evaluation.coverage import Coverage, count_breaches
from volmon.market.announcements import EARNINGS

LARGE_MOVE = 3  # forecast volatilities


@dataclass(frozen=True, slots=True)
class Tails:
    """Days below the forecast's 1st percentile, and days above its 99th."""

    lower: Coverage
    upper: Coverage


def day_kinds(analysis: Analysis) -> pd.DataFrame:
    """Whether each row of the daily table is of each kind. Holidays include longer closures."""
    closed = analysis.moves.lengths.holidays[:-1]
    size = analysis.moves.outcome / analysis.table["forecast_volatility"].to_numpy()
    day_before = np.append(0, size[:-1])
    special = {
        "after_holiday": closed > 0,
        "after_longer_closure": closed > 1,
        "after_large_rise": day_before > LARGE_MOVE,
        "after_large_fall": day_before < -LARGE_MOVE,
        "earnings": _announced(analysis, is_earnings=True),
        "other_announcement": _announced(analysis, is_earnings=False),
    }
    ordinary = ~np.any(list(special.values()), axis=0)
    return pd.DataFrame({"all": True, "ordinary": ordinary, **special}, analysis.table.index)


def _announced(analysis: Analysis, *, is_earnings: bool) -> Mask:
    kinds = analysis.moves.lengths.announcements
    rows = [each.rows for each in kinds if (each.kind.name == EARNINGS) == is_earnings]
    return np.isin(np.arange(len(analysis.moves)), np.concatenate([[], *rows]))


def tails_by_kind(analysis: Analysis, rows: Rows) -> dict[str, Tails]:
    """Over some rows of the daily table. A kind that has none of them is left out."""
    moves, table = analysis.moves.outcome[rows], analysis.table
    below = -moves > table["value_at_risk_99"].to_numpy()[rows]
    above = moves > table["value_at_risk_99_short"].to_numpy()[rows]
    kinds = {str(kind): mask.to_numpy()[rows] for kind, mask in day_kinds(analysis).items()}
    return {
        kind: Tails(
            *(count_breaches(int(beyond[days].sum()), int(days.sum())) for beyond in (below, above))
        )
        for kind, days in kinds.items()
        if days.any()
    }


def pooled(records: Iterable[Coverage]) -> Coverage:
    breaches, forecasts = np.sum([(each.breaches, each.forecasts) for each in records], axis=0)
    return count_breaches(int(breaches), int(forecasts))
