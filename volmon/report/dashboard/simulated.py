"""A page's simulated figures, which cost as much as all the rest of it.

They are kept under a hash of all that the simulation reads, so a run repeats it only for the
subjects that have changed.
"""

from contextlib import suppress
from pathlib import Path

import joblib
from pydantic import BaseModel, ValidationError

from volmon.analysis.simulation import Start
from volmon.output import file_stem, write_atomically
from volmon.risk.outlook import Outlook
from volmon.version import VERSION


class Simulated(BaseModel):
    made_from: str
    ten_day_value_at_risk_99: float
    ten_day_valued_shortfall_975: float
    term_structure: dict[int, float]


def simulated_figures(outlook: Outlook, symbol: str, folder: Path) -> Simulated:
    path = folder / f".stamps/{file_stem(symbol)}-simulated"
    inputs = joblib.hash((VERSION, Start.of(outlook.analysis), outlook.exposure))
    with suppress(OSError, ValidationError):
        kept = Simulated.model_validate_json(path.read_bytes())
        if kept.made_from == inputs:
            return kept
    figures = Simulated(
        made_from=inputs,
        ten_day_value_at_risk_99=outlook.horizon.ten_day_value_at_risk_99,
        ten_day_valued_shortfall_975=outlook.ten_day_risk(0.975).valued_shortfall,
        term_structure=outlook.horizon.term_structure,
    )
    write_atomically(path, figures.model_dump_json())
    return figures
