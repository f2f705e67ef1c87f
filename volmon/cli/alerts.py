"""`volmon alerts ...`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from volmon.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from volmon.cli.terminal import finish, print_json
from volmon.text import count

if TYPE_CHECKING:
    from volmon.alerts.alert import Delivery

app = typer.Typer(
    help="List, test and silence alerts.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("list")
def list_(
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
    limit: Annotated[int, typer.Option(min=0, help="How many sent ones; 0 for all.")] = 50,
) -> None:
    """Show sent, pending, failed and silenced alerts, newest first."""
    from volmon.alerts.alert import Status
    from volmon.config import load_config
    from volmon.workflows.outbox import list_alerts

    records = list_alerts(load_config(config))
    if as_json:
        print_json([record.as_dict() for record in records])
        return
    for position, record in enumerate(records):
        is_open = any(each.fate in (Status.PENDING, Status.FAILED) for each in record.deliveries)
        if not limit or position < limit or is_open:
            typer.echo(f"{record.fate:<9}{record.alert.headline}")
            raised = f"{record.alert.phase}, {record.raised_at:%Y-%m-%d %H:%M} UTC"
            for line in [raised, *([_fate(each) for each in record.deliveries] or [record.reason])]:
                typer.echo(f"{'':<9}{line}")
    typer.echo(f"{count(len(records), 'alert')} on record.")


@app.command("test")
def send_test_message(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Send a test message through every channel, and ping the heartbeat."""
    from volmon.config import load_config
    from volmon.workflows.monitoring.delivering import heartbeat_of
    from volmon.workflows.outbox import send_test

    settings = load_config(config)
    heartbeat = heartbeat_of(settings)
    deliveries = send_test(settings, datetime.now(UTC))
    if len(deliveries) == 1:
        folder = settings.output_dir / "alerts"
        typer.echo(
            f"{config} has no alerts.email or alerts.channels, so alerts only go to {folder}."
        )
    problems = _print_sent(deliveries)
    if heartbeat and (refusal := heartbeat.ping(succeeded=True)):
        problems.append(refusal.reason)
    elif heartbeat:
        typer.echo("Pinged: the heartbeat")
    finish(problems)


@app.command()
def silence(
    market: Annotated[str | None, typer.Argument(help="A symbol; otherwise every market.")] = None,
    duration: Annotated[
        str, typer.Option("--for", metavar="TIME", help="Such as 12h or 3d.")
    ] = "1d",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Shown in the list.")] = "",
    lift: Annotated[bool, typer.Option("--lift", help="End the silence now.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Record alerts without sending them, for a time."""
    from volmon.config import load_config
    from volmon.workflows.outbox import add_silence, lift_silence

    settings, now = load_config(config), datetime.now(UTC)
    if lift:
        remaining = lift_silence(settings, market, now)
        typer.echo(
            "\n".join(f"Still in force: {each}" for each in remaining)
            or "Lifted: nothing is silenced now."
        )
    else:
        typer.echo(add_silence(settings, market, duration, reason, now))


@app.command()
def retry(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Try every pending and failed message now, for the config's present recipients."""
    from volmon.config import load_config
    from volmon.workflows.outbox import redraw, retry_unsent

    settings, now = load_config(config), datetime.now(UTC)
    deliveries = retry_unsent(settings, now)
    if not deliveries:
        typer.echo("Nothing is waiting.")
    finish(filter(None, [*_print_sent(deliveries), redraw(settings, now)]))


@app.command()
def dismiss(
    pending: Annotated[bool, typer.Option("--pending", help="Also all that is pending.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Give up on failed mail and refused chat messages, so that `status` stops showing them."""
    from volmon.config import load_config
    from volmon.workflows.outbox import dismiss_refused, redraw

    settings = load_config(config)
    dismissed = dismiss_refused(settings, pending_too=pending)
    typer.echo(f"Dismissed {count(len(dismissed), 'failed delivery', 'failed deliveries')}.")
    for delivery in dismissed:
        typer.echo(f"  {delivery}")
    finish(filter(None, [redraw(settings, datetime.now(UTC))]))


def _fate(delivery: "Delivery") -> str:
    when = f" {delivery.tried_at:%Y-%m-%d %H:%M} UTC" if delivery.tried_at else ""
    why = f" ({delivery.reason})" if delivery.reason else ""
    return f"{delivery.destination}: {delivery.fate}{when}{why}"


def _print_sent(deliveries: Sequence["Delivery"]) -> list[str]:
    """Returns what went wrong with the others."""
    from volmon.alerts.alert import FILE_CHANNEL

    for delivery in deliveries:
        if not delivery.reason:
            verb = "Saved" if delivery.channel == FILE_CHANNEL else "Sent"
            typer.echo(f"{verb}: {delivery.destination}")
    return [str(delivery) for delivery in deliveries if delivery.reason]
