"""The configured channels, and emptying the outbox into them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from volmon.alerts.alert import Status
from volmon.alerts.message import Delivery, Message
from volmon.config import Config
from volmon.delivery.channel import Channel, Refusal
from volmon.delivery.chat import ChatChannel
from volmon.delivery.eml import FileChannel
from volmon.delivery.heartbeat import Heartbeat
from volmon.delivery.smtp import EmailChannel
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


def deliver_pending(store: Store, channels: Sequence[Channel]) -> list[Delivery]:
    """Try everything pending, oldest first, and return what became of each."""
    by_name = {channel.name: channel for channel in channels}
    down: dict[str, Refusal] = {}
    tried: list[Delivery] = []
    batches = groupby(store.outbox.pending(), lambda each: (each.message_id, each.channel))
    for (message_id, name), batch in batches:
        deliveries = list(batch)
        recipients = [delivery.recipient for delivery in deliveries]
        if name in down:
            refusals = dict.fromkeys(recipients, down[name])
        else:
            refusals = _send(by_name.get(name), store.outbox.message(message_id), recipients)
            if outage := next((each for each in refusals.values() if each.channel_down), None):
                down[name] = outage
        # Marked last: a crash may repeat a message but cannot lose it.
        with store.transaction():
            for delivery in deliveries:
                tried.append(settled(delivery, refusals.get(delivery.recipient)))
                store.outbox.update(tried[-1])
    return tried


def settled(delivery: Delivery, refusal: Refusal | None) -> Delivery:
    if refusal is None:
        return replace(delivery, status=Status.SENT, reason="")
    status = Status.FAILED if refusal.permanent else Status.PENDING
    return replace(delivery, status=status, reason=refusal.reason)


def _send(channel: Channel | None, message: Message, recipients: list[str]) -> dict[str, Refusal]:
    wanted = [each for each in recipients if channel and each in channel.recipients]
    removed = {each: _REMOVED for each in recipients if each not in wanted}
    return removed | dict(channel.send(message, wanted)) if channel and wanted else removed
