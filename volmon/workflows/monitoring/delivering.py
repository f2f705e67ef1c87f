"""The configured channels, and emptying the outbox into them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from volmon.alerts.alert import Delivery, Status
from volmon.alerts.message import Message
from volmon.config import Config
from volmon.delivery.channel import Channel, Refusal
from volmon.delivery.chat import ChatChannel
from volmon.delivery.eml import FileChannel
from volmon.delivery.heartbeat import Heartbeat
from volmon.delivery.smtp import EmailChannel
from volmon.store.outbox import Outbox
from volmon.store.state import Store

_REMOVED = Refusal("it is no longer in the config", permanent=True)


def all_channels(config: Config) -> list[Channel]:
    """Raises InputError if a secret is missing: better at the first run than the first shock."""
    copy = FileChannel(config.output_dir / "alerts", config.alerts.email)
    email = [EmailChannel(config.alerts.email)] if config.alerts.email else []
    return [copy, *email, *map(ChatChannel, config.alerts.channels)]


def heartbeat_of(config: Config) -> Heartbeat | None:
    variable = config.alerts.heartbeat_url_env
    return Heartbeat(variable) if variable else None


def address(message: Message, channels: Sequence[Channel]) -> list[Delivery]:
    return [
        Delivery(message.id, channel.name, recipient)
        for channel in channels
        if message.severity.rank >= channel.min_severity.rank
        for recipient in channel.recipients
    ]


def deliver_pending(store: Store, channels: Sequence[Channel], now: datetime) -> list[Delivery]:
    """Try everything pending, oldest first, and return what became of each."""
    by_name = {channel.name: channel for channel in channels}
    down: dict[str, Refusal] = {}
    tried: list[Delivery] = []
    for message_id, name in dict.fromkeys(
        (d.message_id, d.channel) for d in store.outbox.pending()
    ):
        if channel := by_name.get(name):
            with store.transaction():
                _readdress(store.outbox, message_id, channel)
        deliveries = store.outbox.deliveries_of(message_id, name)
        recipients = [each.recipient for each in deliveries if each.status is Status.PENDING]
        refusals: Mapping[str, Refusal]
        if channel is None or name in down or not recipients:
            refusals = dict.fromkeys(recipients, down.get(name, _REMOVED))
        else:
            refusals = channel.send(store.outbox.message(message_id), recipients)
            if outage := next((each for each in refusals.values() if each.channel_down), None):
                down[name] = outage
        # Marked last: a crash may repeat a message but cannot lose it.
        with store.transaction():
            for each in recipients:
                tried.append(_settled(Delivery(message_id, name, each), refusals.get(each), now))
                store.outbox.save(tried[-1])
    return tried


def send_unqueued(message: Message, channels: Sequence[Channel], now: datetime) -> list[Delivery]:
    """To every recipient of every channel, whatever its minimum severity, and only once."""
    deliveries = []
    for channel in channels:
        refusals = channel.send(message, channel.recipients)
        deliveries += [
            _settled(Delivery(message.id, channel.name, recipient), refusals.get(recipient), now)
            for recipient in channel.recipients
        ]
    return deliveries


def _settled(delivery: Delivery, refusal: Refusal | None, now: datetime) -> Delivery:
    if refusal is None:
        return replace(delivery, status=Status.SENT, tried_at=now)
    status = Status.FAILED if refusal.permanent else Status.PENDING
    return replace(delivery, status=status, reason=refusal.reason, tried_at=now)


def _readdress(outbox: Outbox, message_id: str, channel: Channel) -> None:
    """An unsent message is for the channel's present recipients, less those who have it."""
    covered = set()
    for delivery in outbox.deliveries_of(message_id, channel.name):
        is_closed = delivery.status is Status.SENT or delivery.is_dismissed
        if is_closed or delivery.recipient in channel.recipients:
            covered.add(delivery.recipient.lower())
        else:
            outbox.remove(delivery)
    for recipient in channel.recipients:
        if recipient.lower() not in covered:
            outbox.save(Delivery(message_id, channel.name, recipient))
