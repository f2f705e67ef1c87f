"""`export`."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated

import typer

from volmon.cli.monitor import AsOfOption
from volmon.cli.options import DEFAULT_CONFIG, ConfigOption, day_option


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A workbook (.xlsx) or a long .csv.")],
    config: ConfigOption = DEFAULT_CONFIG,
    first: Annotated[date | None, day_option("--from", "Leave out earlier days.")] = None,
    as_of: AsOfOption = None,
) -> None:
    """Write every market's and portfolio's figures, and the alerts, to one file."""
    from volmon.config import load_config
    from volmon.market.timetable import Moment
    from volmon.workflows import export

    export.export(load_config(config), Moment(datetime.now(UTC), as_of), out, first)
    typer.echo(f"Wrote {out}")
