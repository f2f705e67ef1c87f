"""What `volmon export` does: the stored state's figures, in one file. Nothing is fetched."""

from datetime import date
from pathlib import Path

from volmon.config import Config
from volmon.errors import InputError
from volmon.market.timetable import Moment
from volmon.output import replacing
from volmon.report.export.long_csv import write_long_csv
from volmon.report.export.tables import export_tables
from volmon.report.export.workbook import write_workbook
from volmon.store.state import open_snapshot
from volmon.workflows.stated import with_added_markets
from volmon.workflows.survey import survey

_WRITERS = {".xlsx": write_workbook, ".csv": write_long_csv}


def export(config: Config, moment: Moment, path: Path, first: date | None = None) -> None:
    """Replaces `path` whole or not at all. `first` is the earliest day to give."""
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(f"--out must end in {' or '.join(_WRITERS)}; got {path}")
    if path.resolve() in (file.resolve() for file in _input_files(config)):
        raise InputError(f"{path} holds prices or positions that the config reads; choose another")
    with open_snapshot(config.state_dir) as store:  # past positions are read as they are written
        view = survey(config, store, moment).view
        if not any(subject.analysis for subject in view.subjects):
            raise InputError("no prices are stored yet; use `volmon run` first")
        with replacing(path) as file:
            write(export_tables(view, store.outbox.records(), first or date.min), file)


def _input_files(config: Config) -> list[Path]:
    markets = with_added_markets(config).markets
    fallbacks = [market.fallback for market in markets if market.fallback]
    files = [each.file for each in (*markets, *fallbacks)] + [p.file for p in config.portfolios]
    return list(filter(None, files))
