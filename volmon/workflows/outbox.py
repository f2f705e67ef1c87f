"""What `volmon alerts` does: list, test, silence, and clear failures."""

import re
from datetime import datetime, timedelta

from volmon.alerts.alert import AlertRecord
from volmon.alerts.message import Delivery, Silence
from volmon.config import Config
from volmon.errors import InputError
from volmon.report.compose import compose_test
from volmon.store.state import open_snapshot, open_store
from volmon.text import one_line, suggest
from volmon.workflows.monitoring.delivering import all_channels, deliver_pending, settled

LONGEST_SILENCE = timedelta(days=90)

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def list_alerts(config: Config) -> list[AlertRecord]:
    """Newest first."""
    with open_snapshot(config.state_dir) as store:
        return store.outbox.records()


def send_test(config: Config, now: datetime) -> list[Delivery]:
    """One message to every channel, whatever its minimum severity. Nothing is queued."""
    message = compose_test([market.market.name for market in config.markets], now)
    deliveries = []
    for channel in all_channels(config):
        refusals = channel.send(message, channel.recipients)
        deliveries += [
            settled(Delivery(message.id, channel.name, recipient), refusals.get(recipient))
            for recipient in channel.recipients
        ]
    return deliveries


def add_silence(
    config: Config, market: str | None, duration: str, reason: str, now: datetime
) -> Silence:
    silence = Silence(_symbol(config, market), now + _duration(duration), one_line(reason))
    with open_store(config.state_dir) as store, store.transaction():
        store.silences.add(silence)
    return silence


def lift_silence(config: Config, market: str | None, now: datetime) -> list[Silence]:
    """Returns the silences that remain."""
    with open_store(config.state_dir) as store, store.transaction():
        store.silences.lift(_symbol(config, market))
        return store.silences.active(now)


def retry_failed(config: Config) -> list[Delivery]:
    channels = all_channels(config)
    with open_store(config.state_dir) as store:
        with store.transaction():
            store.outbox.requeue_failed()
        return deliver_pending(store, channels)


def dismiss_failed(config: Config) -> int:
    with open_store(config.state_dir) as store, store.transaction():
        return store.outbox.dismiss_failed()


def _symbol(config: Config, typed: str | None) -> str:
    if typed is None:
        return ""
    for settings in config.markets:
        if typed.upper() in (settings.symbol.upper(), settings.market.name.upper()):
            return settings.symbol
    remedy = suggest(typed, (market.symbol for market in config.markets))
    raise InputError(f"{typed!r} is not a watched market; {remedy}")


def _duration(typed: str) -> timedelta:
    parts = re.fullmatch(r"(\d{1,6}) ?(m|min|h|d|w|(?:minute|hour|day|week)s?)", typed.lower())
    duration = timedelta(**{_UNITS[parts[2][0]]: int(parts[1])}) if parts else timedelta(0)
    if not timedelta(0) < duration <= LONGEST_SILENCE:
        raise InputError(
            f"--for must be a time such as 30m, 12h, 3d or 2w, up to {LONGEST_SILENCE.days} days; "
            f"got {typed!r}"
        )
    return duration
