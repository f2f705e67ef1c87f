"""Alerts, the messages that carry them, each message's way to each recipient, and silences."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from volmon.alerts.alert import Alert, AlertRecord, Kind, Phase, Severity, Status
from volmon.alerts.message import Delivery, Message, Silence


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
        self._database.executemany(
            "INSERT INTO deliveries"
            " VALUES (:message_id, :channel, :recipient, :status, :reason, 0)",
            map(vars, deliveries),
        )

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
            records.append(AlertRecord(_alert(row), raised_at, status, reason, message_id))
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

    def update(self, delivery: Delivery) -> None:
        self._database.execute(
            "UPDATE deliveries SET status = :status, reason = :reason"
            " WHERE message_id = :message_id AND channel = :channel AND recipient = :recipient",
            vars(delivery),
        )

    def requeue_failed(self) -> int:
        return self._database.execute(
            "UPDATE deliveries SET status = 'pending' WHERE status = 'failed' AND NOT dismissed"
        ).rowcount

    def dismiss_failed(self) -> int:
        return self._database.execute(
            "UPDATE deliveries SET dismissed = TRUE WHERE status = 'failed' AND NOT dismissed"
        ).rowcount

    def _deliveries(self, condition: str) -> list[Delivery]:
        rows = self._database.execute(f"SELECT * FROM deliveries WHERE {condition} ORDER BY rowid")
        return [
            Delivery(
                row["message_id"],
                row["channel"],
                row["recipient"],
                Status(row["status"]),
                row["reason"],
            )
            for row in rows
        ]

    def _add_alert(
        self, alert: Alert, raised_at: datetime, message_id: str | None, silenced: str | None
    ) -> None:
        self._database.execute(
            "INSERT INTO alerts VALUES (NULL, :key, :kind, :symbol, :day, :severity, :phase,"
            " :headline, :details, :figures, :topic, :episode, :raised_at, :message_id, :silenced)",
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
        silences = (
            Silence(row["symbol"], datetime.fromisoformat(row["until_at"]), row["reason"])
            for row in self._database.execute("SELECT * FROM silences ORDER BY symbol")
        )
        return [silence for silence in silences if silence.until_at > now]

    def add(self, silence: Silence) -> None:
        self._database.execute(
            "REPLACE INTO silences VALUES (?, ?, ?)",
            [silence.symbol, silence.until_at.isoformat(), silence.reason],
        )

    def lift(self, symbol: str) -> None:
        """An empty symbol lifts them all."""
        self._database.execute("DELETE FROM silences WHERE ? IN ('', symbol)", [symbol])


def _alert(row: sqlite3.Row) -> Alert:
    return Alert(
        Kind(row["kind"]),
        row["symbol"],
        date.fromisoformat(row["day"]),
        Severity(row["severity"]),
        Phase(row["phase"]),
        row["headline"],
        tuple(json.loads(row["details"])),
        json.loads(row["figures"]),
        row["topic"],
        row["episode"],
    )


def _outcome(deliveries: Sequence[Delivery]) -> tuple[Status, str]:
    """An alert is only as sent as its worst delivery."""
    for status in (Status.FAILED, Status.PENDING):
        if stuck := [delivery for delivery in deliveries if delivery.status is status]:
            return status, "; ".join(map(str, stuck))
    return Status.SENT, ", ".join(delivery.destination for delivery in deliveries)
