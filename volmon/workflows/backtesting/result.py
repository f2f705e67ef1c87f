"""What `volmon.backtest` returns: the results, with the ways to read and save them."""

from pathlib import Path
from typing import Any

import pandas as pd

from volmon.evaluation.results import Results
from volmon.output import replacing, write_atomically
from volmon.report.backtest import export
from volmon.report.backtest.verdict.paragraphs import verdict


class Backtest(Results):
    """The result of `backtest`. `markets` holds every figure, and `failures` each bad source."""

    @property
    def verdict(self) -> str:
        """The findings in plain sentences, a paragraph to a line."""
        return verdict(self)

    @property
    def summary(self) -> pd.DataFrame:
        """The headline figures, one row for each market."""
        return export.summary_table(self)

    def as_dict(self) -> dict[str, Any]:
        """The contents of results.json."""
        return export.results_dict(self)

    def write(self, folder: str | Path) -> Path:
        """Write report.html and results.json, and return the report's path."""
        # Imported here so that the workers, which draw nothing, do without matplotlib.
        from volmon.report.backtest.page import report_html

        report = Path(folder) / "report.html"
        with replacing(report.with_name("results.json")) as file:
            file.writelines(piece.encode() for piece in export.json_pieces(self))
        write_atomically(report, report_html(self))
        return report

    def __repr__(self) -> str:
        return self.verdict
