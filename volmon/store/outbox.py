"""Alerts, the messages that carry them, each message's way to each recipient, and silences."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta

from volmon.alerts.alert import Alert, AlertKind, AlertRecord, Delivery, Phase, Severity, Status
from volmon.alerts.message import Message, Quote, Silence
from volmon.market.symbols import BySymbol, is_same

# A run takes its time before it waits for the lock, during which a silence may be set.
_CLOCK_SLACK = timedelta(hours=1)


class Outbox:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_message(
        self, message: Message, alerts: Iterable[Alert], deliveries: Iterable[Delivery]
    ) -> None:
        self._database.execute(
            "INSERT INTO messages VALUES (NULL, :id, :written_at, :severity, :subject, :follows,"
            " :brief, :text, :html, :chart)",
            vars(message)
            | {
                "written_at": message.written_at.isoformat(),
                "follows": json.dumps(message.follows),
            },
        )
        for alert in alerts:
            self._add_alert(alert, message.written_at, message.id, None)
        for delivery in deliveries:
            self.save(delivery)
        quotes = [(symbol, str(day), risk) for symbol, (day, risk) in message.quotes.items()]
        self._database.executemany("REPLACE INTO quotes VALUES (?, ?, ?)", quotes)

    def quotes(self) -> BySymbol[Quote]:
        """The latest of each subject."""
        rows = self._database.execute("SELECT * FROM quotes")
        return BySymbol({name: Quote(date.fromisoformat(day), risk) for name, day, risk in rows})

    def add_silenced(self, alert: Alert, raised_at: datetime, reason: str) -> None:
        self._add_alert(alert, raised_at, None, reason)

    def records(self) -> list[AlertRecord]:
        """Every alert ever raised, newest first."""
        deliveries = defaultdict(list)
        for delivery in self._deliveries("TRUE"):
            deliveries[delivery.message_id].append(delivery)
        records = []
        for row in self._database.execute("SELECT * FROM alerts ORDER BY number DESC"):
            message_id = row["message_id"]
            status, reason = (
                _outcome(deliveries[message_id])
                if message_id
                else (Status.SILENCED, row["silenced_because"])
            )
            raised_at = datetime.fromisoformat(row["raised_at"])
            fates = tuple(deliveries[message_id])
            records.append(AlertRecord(_alert(row), raised_at, status, reason, message_id, fates))
        return records

    def message(self, message_id: str) -> Message:
        row = self._database.execute("SELECT * FROM messages WHERE id = ?", [message_id]).fetchone()
        return Message(
            row["id"],
            datetime.fromisoformat(row["written_at"]),
            Severity(row["severity"]),
            row["subject"],
            row["brief"],
            row["text"],
            row["html"],
            row["chart"],
            tuple(json.loads(row["follows"])),
        )

    def pending(self) -> list[Delivery]:
        """Oldest first."""
        return self._deliveries("status = 'pending'")

    def unsent(self) -> list[Delivery]:
        """Pending, and failed until somebody dismisses them."""
        return self._deliveries("status != 'sent' AND NOT dismissed")

    def deliveries_of(self, message_id: str, channel: str) -> list[Delivery]:
        return self._deliveries("message_id = ? AND channel = ?", message_id, channel)

    def alert_keys(self, message_id: str) -> list[str]:
        rows = self._database.execute("SELECT key FROM alerts WHERE message_id = ?", [message_id])
        return [row["key"] for row in rows]

    def save(self, delivery: Delivery) -> None:
        self._database.execute(
            "INSERT INTO deliveries VALUES"
            " (:message_id, :channel, :recipient, :status, :reason, :is_dismissed, :tried_at)"
            " ON CONFLICT (message_id, channel, recipient) DO UPDATE SET"
            " status = :status, reason = :reason, dismissed = :is_dismissed, tried_at = :tried_at",
            delivery.as_dict(),
        )

    def remove(self, delivery: Delivery) -> None:
        self._database.execute(
            "DELETE FROM deliveries"
            " WHERE message_id = :message_id AND channel = :channel AND recipient = :recipient",
            vars(delivery),
        )

    def _deliveries(self, condition: str, *values: str) -> list[Delivery]:
        rows = self._database.execute(
            "SELECT deliveries.* FROM deliveries JOIN messages ON id = message_id"
            f" WHERE {condition} ORDER BY number, deliveries.rowid",
            values,
        )
        return [
            Delivery(
                row["message_id"],
                row["channel"],
                row["recipient"],
                Status(row["status"]),
                row["reason"],
                row["tried_at"] and datetime.fromisoformat(row["tried_at"]),
                bool(row["dismissed"]),
            )
            for row in rows
        ]

    def _add_alert(
        self, alert: Alert, raised_at: datetime, message_id: str | None, silenced: str | None
    ) -> None:
        self._database.execute(
            "INSERT INTO alerts VALUES (NULL, :key, :kind, :symbol, :day, :severity, :phase,"
            " :headline, :details, :figures, :topic, :episode, :raised_at, :message_id, :silenced,"
            " :condition)",
            vars(alert)
            | {
                "key": alert.key,
                "day": alert.day.isoformat(),
                "details": json.dumps(alert.details),
                "figures": json.dumps(alert.figures),
                "raised_at": raised_at.isoformat(),
                "message_id": message_id,
                "silenced": silenced,
            },
        )


class Silences:
    """At most one for each market, and one for all of them."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def active(self, now: datetime) -> list[Silence]:
        """One set in the future came from a fast clock, and would last too long."""
        return [s for s, set_at in self._all() if set_at - _CLOCK_SLACK <= now < s.until_at]

    def add(self, silence: Silence, now: datetime) -> None:
        self._delete(s for s, _ in self._all() if is_same(s.symbol, silence.symbol))
        self._database.execute(
            "INSERT INTO silences VALUES (?, ?, ?, ?)",
            [silence.symbol, silence.until_at.isoformat(), silence.reason, now.isoformat()],
        )

    def lift(self, symbol: str) -> None:
        """An empty symbol lifts them all."""
        self._delete(s for s, _ in self._all() if not symbol or is_same(symbol, s.symbol))

    def lift_misdated(self, now: datetime) -> list[Silence]:
        """Those set in the future, which would otherwise start unasked when that day comes."""
        misdated = [silence for silence, set_at in self._all() if now < set_at - _CLOCK_SLACK]
        self._delete(misdated)
        return misdated

    def _all(self) -> list[tuple[Silence, datetime]]:
        return [
            (
                Silence(row["symbol"], datetime.fromisoformat(row["until_at"]), row["reason"]),
                datetime.fromisoformat(row["set_at"]),
            )
            for row in self._database.execute("SELECT * FROM silences ORDER BY symbol")
        ]

    def _delete(self, silences: Iterable[Silence]) -> None:
        for silence in silences:
            self._database.execute("DELETE FROM silences WHERE symbol = ?", [silence.symbol])


def _alert(row: sqlite3.Row) -> Alert:
    return Alert(
        AlertKind(row["kind"]),
        row["symbol"],
        date.fromisoformat(row["day"]),
        Severity(row["severity"]),
        Phase(row["phase"]),
        row["headline"],
        tuple(json.loads(row["details"])),
        json.loads(row["figures"]),
        row["topic"],
        row["episode"],
        row["condition"],
    )


def _outcome(deliveries: Sequence[Delivery]) -> tuple[Status, str]:
    """An alert is only as sent as its worst delivery."""
    for status in (Status.FAILED, Status.PENDING):
        if stuck := [delivery for delivery in deliveries if delivery.status is status]:
            return status, "; ".join(map(str, stuck))
    return Status.SENT, ", ".join(delivery.destination for delivery in deliveries)
