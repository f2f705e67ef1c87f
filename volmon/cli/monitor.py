"""`init`, `run`, `schedule` and `status`."""

from datetime import UTC, date, datetime
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from volmon.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption, day_option
from volmon.cli.terminal import console, finish, print_json, warn
from volmon.errors import InputError

if TYPE_CHECKING:
    from volmon.workflows.monitoring.rerun import Repeated
    from volmon.workflows.monitoring.run import RunResult

AsOfOption = Annotated[
    date | None, day_option("--as-of", "Act as if just after that day's closes.")
]


def init(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Write a commented config.yaml, never over an existing one."""
    example = files("volmon.cli").joinpath("example.yaml").read_bytes()
    try:
        with config.open("xb") as file:
            file.write(example)
    except FileExistsError:
        raise InputError(f"{config} exists already; edit it, or choose another --config") from None
    except OSError as error:
        raise InputError(f"cannot write {config}: {error.strerror}") from None
    typer.echo(f"Wrote {config}. Set your markets and email there, then try `volmon alerts test`.")


def run(
    config: ConfigOption = DEFAULT_CONFIG,
    as_of: AsOfOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be sent; change nothing.")
    ] = False,
) -> None:
    """Fetch, check, store, analyse, alert and draw, once."""
    from volmon.config import load_config
    from volmon.market.timetable import Moment
    from volmon.workflows.monitoring.fetching import live_prices
    from volmon.workflows.monitoring.live import run_dry, run_live

    settings, moment = load_config(config), Moment(datetime.now(UTC), as_of)
    result: RunResult | Repeated
    if dry_run:
        result = run_dry(settings, moment, live_prices(None))
        print_run(result, None)
        if result.message:
            typer.echo(f"\n{result.message.text}")
        typer.echo("Dry run: nothing was sent, stored or written.")
    else:
        result = run_live(settings, moment, live_prices(settings.cache_dir))
        print_run(result, settings.output_dir)
    finish(result.problems)


def schedule(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Stay up, and run each market after its own close."""
    from volmon.workflows.daemon import run_schedule

    run_schedule(config)


def status(
    config: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False, as_of: AsOfOption = None
) -> None:
    """Show the latest figures; exit 1 if something needs attention."""
    from volmon.report.terminal import monitor_overview
    from volmon.workflows.memo import recall_status

    now = datetime.now(UTC)
    if as_json or not (shown := recall_status(config, now, as_of)):
        from volmon.config import load_config
        from volmon.market.timetable import Moment
        from volmon.workflows.status import read_status

        found = read_status(load_config(config), Moment(now, as_of))
        if as_json:
            print_json(found.as_dict())
            raise typer.Exit(1 if found.problems else 0)
        shown = found.shown
    console().print(monitor_overview(shown["cells"]))
    typer.echo(f"\nLast run: {shown['last_run']}\nLast good run: {shown['last_good_run']}")
    typer.echo("\n".join(shown["lines"]))
    raise typer.Exit(1 if shown["needs_attention"] else 0)


def print_run(result: "RunResult | Repeated", output_dir: Path | None) -> None:
    from volmon.alerts.alert import FILE_CHANNEL, Status, message_file
    from volmon.report.terminal import monitor_overview

    warn(result.notes)
    console().print(monitor_overview(result.cells))
    typer.echo(f"\n{result.message.subject if result.message else 'No new alerts.'}")
    for line in result.unsent:
        typer.echo(line)
    if output_dir is None:
        return
    for delivery in result.deliveries:
        if delivery.status is Status.SENT and delivery.channel != FILE_CHANNEL:
            typer.echo(f"Sent:      {delivery.destination}")
        elif delivery.status is Status.SENT:
            typer.echo(f"Email:     {output_dir / 'alerts' / message_file(delivery.message_id)}")
    typer.echo(f"Dashboard: {output_dir / 'index.html'}")
