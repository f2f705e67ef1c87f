"""The daily table as people are shown it, now that some closes are known to be false.

`Analysis.table` keeps each day as it was judged at the time, which is what alerts compare with.
"""

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.arrays import Mask


def with_hindsight(analysis: Analysis) -> pd.DataFrame:
    """A false close gains a note, and is no shock. The rest of its row stays as issued."""
    table, days = analysis.table, analysis.moves.days
    if not len(rows := analysis.moves.false_rows):
        return table
    table = table.copy()
    for row in rows.tolist():
        day = table.index[row]
        found = f"this close is false, as the move to it was undone on {days[row + 1]}"
        table.loc[day, "data_note"] = "; ".join(filter(None, [table["data_note"].iloc[row], found]))
        table.loc[day, "shock"], table.loc[day, "shock_rarity_days"] = "", np.nan
    return table


def real_breaches(analysis: Analysis) -> Mask:
    """For each row, whether it was a breach and its close still stands."""
    breaches = analysis.health["breach"].to_numpy(copy=True)
    breaches[analysis.moves.false_rows] = False
    return breaches
