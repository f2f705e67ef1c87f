"""The log of alerts, grouped by the message that carried them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from volmon.alerts.alert import AlertRecord, Status
from volmon.market.symbols import BySymbol

_UNFOLDED, _MOST = 10, 200

Batch = Sequence[AlertRecord]  # one message's alerts, the weightiest first


@dataclass(frozen=True)
class AlertLog:
    shown: Sequence[Batch]
    folded: Sequence[Batch]
    is_whole: bool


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
    return AlertLog(shown, folded, is_whole=len(shown) + len(folded) == len(batches))
