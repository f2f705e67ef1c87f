"""What `volmon alerts` does: list, test, silence, and clear failures."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from volmon.alerts.alert import AlertRecord, Delivery, Status
from volmon.alerts.message import Silence
from volmon.config import Config
from volmon.errors import InputError
from volmon.market.symbols import BySymbol
from volmon.market.timetable import Moment
from volmon.report.email.notices import compose_test
from volmon.store.state import open_snapshot, open_store
from volmon.text import one_line
from volmon.workflows.monitoring.delivering import all_channels, deliver_pending, send_unqueued
from volmon.workflows.monitoring.run import draw
from volmon.workflows.stated import with_added_markets
from volmon.workflows.status import read_status

LONGEST_SILENCE = timedelta(days=90)

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def list_alerts(config: Config) -> list[AlertRecord]:
    """Newest first."""
    with open_snapshot(config.state_dir) as store:
        return store.outbox.records()


def send_test(config: Config, now: datetime) -> list[Delivery]:
    """One message to every channel. Nothing is queued."""
    message = compose_test([market.market.name for market in config.markets], now)
    return send_unqueued(message, all_channels(config), now)


def add_silence(
    config: Config, market: str | None, duration: str, reason: str, now: datetime
) -> Silence:
    silence = Silence(_symbol(config, market), now + _duration(duration), one_line(reason))
    with open_store(config.state_dir) as store, store.transaction():
        store.silences.add(silence, now)
    return silence


def lift_silence(config: Config, market: str | None, now: datetime) -> list[Silence]:
    """Returns the silences that remain."""
    with open_store(config.state_dir) as store, store.transaction():
        store.silences.lift(_symbol(config, market))
        return store.silences.active(now)


def retry_unsent(config: Config, now: datetime) -> list[Delivery]:
    channels = all_channels(config)
    with open_store(config.state_dir) as store:
        with store.transaction():
            for delivery in store.outbox.unsent():
                store.outbox.save(replace(delivery, status=Status.PENDING))
        return deliver_pending(store, channels, now)


def dismiss_refused(config: Config, *, pending_too: bool) -> list[Delivery]:
    """Give up on what failed, and on what chat refused, where a lasting refusal looks the same."""
    chats = {chat.name for chat in config.alerts.channels}
    with open_store(config.state_dir) as store, store.transaction():
        dismissed = [
            replace(each, status=Status.FAILED, is_dismissed=True)
            for each in store.outbox.unsent()
            if pending_too
            or each.status is Status.FAILED
            or (each.channel in chats and each.reason)
        ]
        for delivery in dismissed:
            store.outbox.save(delivery)
    return dismissed


def redraw(config: Config, now: datetime) -> str:
    """The last run's pages, with today's alert log. Returns why not, if they cannot be written."""
    with open_store(config.state_dir) as store:
        run = store.runs.last()
        if run is None:
            return ""
        moment = Moment(min(run.started_at, now), run.as_of)
        return draw(config, store, read_status(config, moment).view)


def _symbol(config: Config, typed: str | None) -> str:
    if typed is None:
        return ""
    names = BySymbol({portfolio.name: portfolio.name for portfolio in config.portfolios})
    return names.get(typed) or with_added_markets(config).market(typed).symbol


def _duration(typed: str) -> timedelta:
    parts = re.fullmatch(r"(\d{1,6}) ?(m|min|h|d|w|(?:minute|hour|day|week)s?)", typed.lower())
    duration = timedelta(**{_UNITS[parts[2][0]]: int(parts[1])}) if parts else timedelta(0)
    if not timedelta(0) < duration <= LONGEST_SILENCE:
        raise InputError(
            f"--for must be a time such as 30m, 12h, 3d or 2w, up to {LONGEST_SILENCE.days} days; "
            f"got {typed!r}"
        )
    return duration
