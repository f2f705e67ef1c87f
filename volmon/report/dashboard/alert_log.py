"""The log of alerts, grouped by the message that carried them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from volmon.alerts.alert import FILE_CHANNEL, AlertRecord, Delivery, Status
from volmon.market.symbols import BySymbol

_UNFOLDED, _MOST = 10, 200

Batch = Sequence[AlertRecord]  # one message's alerts, the weightiest first


@dataclass(frozen=True)
class AlertLog:
    shown: Sequence[Batch]
    folded: Sequence[Batch]
    is_whole: bool
    undelivered: int  # alerts that somebody still lacks, even beyond the end of the log

    @staticmethod
    def fates(record: AlertRecord) -> list[Delivery]:
        """A copy that was saved reached nobody, so it is no delivery to list."""
        return [
            each
            for each in record.deliveries
            if each.channel != FILE_CHANNEL or each.status is not Status.SENT
        ]

    @classmethod
    def has_copy(cls, record: AlertRecord) -> bool:
        is_unsaved = any(each.channel == FILE_CHANNEL for each in cls.fates(record))
        return record.message_id is not None and not is_unsaved


def alert_log(records: Sequence[AlertRecord], last_days: BySymbol[date]) -> AlertLog:
    """What is unsent, or about a subject's last day, never folds.

    `records` come newest first.
    """
    batches: dict[object, list[AlertRecord]] = {}
    for record in records:
        batches.setdefault(record.message_id or (record.raised_at, record.reason), []).append(
            record
        )

    def is_current(record: AlertRecord) -> bool:
        return record.alert.day >= last_days.get(record.alert.symbol, date.max)

    shown, folded, counted = [], [], 0
    for batch in batches.values():
        is_unsent = counted < _MOST and batch[0].status in (Status.PENDING, Status.FAILED)
        if counted < _UNFOLDED or is_unsent or any(map(is_current, batch)):
            shown.append(batch[::-1])
        elif counted < _MOST:
            folded.append(batch[::-1])
        counted += len(batch)
    is_whole = len(shown) + len(folded) == len(batches)
    return AlertLog(shown, folded, is_whole, undelivered=sum(map(_is_undelivered, records)))


def _is_undelivered(record: AlertRecord) -> bool:
    return any(each.fate in (Status.PENDING, Status.FAILED) for each in record.deliveries)
