"""A run on the real state and channels, and how it carries on when the state cannot be written."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from volmon.alerts.message import Message
from volmon.config import Config
from volmon.delivery.channel import Channel, Refusal
from volmon.errors import StorageError, VolmonError
from volmon.market.timetable import Moment
from volmon.output import remove_drafts
from volmon.store.receipts import Receipts
from volmon.store.state import StateBusyError, Store, open_snapshot, open_store
from volmon.workflows.monitoring.delivering import all_channels, heartbeat_of, send_unqueued
from volmon.workflows.monitoring.fetching import Fetch
from volmon.workflows.monitoring.rerun import Inputs, Repeated, Replies, rerun

# A rerun needs nothing that analyses, judges or draws, so those are imported where they are used.
if TYPE_CHECKING:
    from volmon.workflows.monitoring.run import HeardBy, RunResult

_log = logging.getLogger(__name__)


def run_live(
    config: Config,
    moment: Moment,
    fetch: Fetch,
    only: Collection[str] | None = None,
    receipts: Receipts | None = None,
) -> "RunResult | Repeated":
    """A process that makes many runs passes the same `receipts` to each."""
    heartbeat, receipts = heartbeat_of(config), receipts or receipts_of(config)
    try:
        copy, *outside = all_channels(config)
        with open_store(config.state_dir) as store:
            _tidy(config, store, moment.now)
            channels, heard_by = _resume(store, outside, receipts)
            inputs, replies = Inputs.of(config, store), Replies(fetch)
            repeated = only is None and rerun(config, store, moment, replies.noting, inputs)
            result = repeated or _run_whole(
                config, store, moment, replies.repeating, [copy, *channels], only, heard_by, inputs
            )
            receipts.clear()
            if heartbeat and (refusal := heartbeat.ping(not result.problems)):
                with store.transaction():
                    store.runs.add_problem(refusal.reason)
                if refusal.permanent:
                    return replace(result, problems=(*result.problems, refusal.reason))
                _log.warning("%s", refusal.reason)
            return result
    except Exception as error:
        if isinstance(error, StorageError) and not isinstance(error, StateBusyError):
            _carry_on(config, moment, fetch, only, receipts, str(error))
        if heartbeat and (refusal := heartbeat.ping(succeeded=False)):
            _log.warning("%s", refusal.reason)
        raise


def _run_whole(
    config: Config,
    store: Store,
    moment: Moment,
    fetch: Fetch,
    channels: Sequence[Channel],
    only: Collection[str] | None,
    heard_by: "HeardBy",
    inputs: Inputs,
) -> "RunResult":
    from volmon.workflows.monitoring.remembering import remember
    from volmon.workflows.monitoring.run import monitor

    before = store.decisions()
    result = monitor(config, store, moment, fetch, channels, only=only, heard_by=heard_by)
    remember(config, store, moment, inputs, result, only is None and store.decisions() == before)
    return result


def run_dry(config: Config, moment: Moment, fetch: Fetch) -> "RunResult":
    """A run on a copy of the state, which sends and writes nothing."""
    from volmon.workflows.monitoring.run import monitor

    with open_snapshot(config.state_dir) as store:
        return monitor(config, store, moment, fetch, [], dashboard=False)


def receipts_of(config: Config) -> Receipts:
    return Receipts(config.state_dir, [config.output_dir, user_cache_path("volmon")])


class _Once:
    """A channel that skips whoever has had all of a message's alerts, under whatever id."""

    def __init__(
        self, channel: Channel, receipts: Receipts, keys_of: Callable[[str], Sequence[str]]
    ) -> None:
        self.name = channel.name
        self.recipients = channel.recipients
        self.min_severity = channel.min_severity
        self._channel = channel
        self._receipts = receipts
        self._keys_of = keys_of

    def send(self, message: Message, recipients: Sequence[str]) -> Mapping[str, Refusal]:
        keys = self._keys_of(message.id) or [message.id]
        untold = [
            recipient
            for recipient in recipients
            if not all(self._receipts.has(self.name, recipient, key) for key in keys)
        ]
        refusals = self._channel.send(message, untold) if untold else {}
        for recipient in set(untold) - refusals.keys():
            for key in keys:
                self._receipts.add(self.name, recipient, key)
        return refusals


def _resume(
    store: Store, outside: Sequence[Channel], receipts: Receipts
) -> tuple[list[Channel], "HeardBy"]:
    """After runs that could save nothing: put back their positions, and repeat no alert."""
    with store.transaction():
        store.restore(receipts.rows())
    everyone = [(each.name, recipient) for each in outside for recipient in each.recipients]
    return (
        [_Once(each, receipts, store.outbox.alert_keys) for each in outside],
        lambda key: frozenset(each for each in everyone if receipts.has(*each, key)),
    )


def _tidy(config: Config, store: Store, now: datetime) -> None:
    """After kills and wrong clocks. The lock is held, so no other run is writing."""
    remove_drafts(config.state_dir)
    remove_drafts(config.output_dir)
    with store.transaction():
        for silence in store.silences.lift_misdated(now):
            _log.warning("Lifted, as the clock has gone back since it was set: %s", silence)


def _carry_on(
    config: Config,
    moment: Moment,
    fetch: Fetch,
    only: Collection[str] | None,
    receipts: Receipts,
    cause: str,
) -> None:
    """Send the alerts from a copy of the state in memory, and say once a day what is wrong."""
    from volmon.report.email.notices import compose_state_failure
    from volmon.workflows.monitoring.run import monitor

    _, *outside = all_channels(config)
    is_watching = True
    try:
        with open_snapshot(config.state_dir) as store:
            channels, heard_by = _resume(store, outside, receipts)
            before = set(store.position_rows())
            monitor(
                config,
                store,
                moment,
                fetch,
                channels,
                only=only,
                dashboard=False,
                heard_by=heard_by,
            )
            receipts.keep([row for row in store.position_rows() if row not in before])
    except VolmonError:
        is_watching = False
    notice = compose_state_failure(cause, moment.now, is_watching=is_watching)
    send_unqueued(notice, [_Once(each, receipts, lambda _: []) for each in outside], moment.now)
    receipts.save()
