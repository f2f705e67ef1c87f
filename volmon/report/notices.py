"""Messages about volmon itself, which carry no alert."""

import hashlib
from datetime import datetime

from volmon.alerts.alert import Severity
from volmon.alerts.message import Message
from volmon.report.templating import render


def compose_state_failure(cause: str, now: datetime, *, is_watching: bool) -> Message:
    """Its id is the same all day, for the same trouble."""
    meanwhile = (
        "Alerts are still sent, but nothing is saved and the dashboard is not updated"
        if is_watching
        else "No market is being watched, so silence does not mean calm"
    )
    body = f"volmon {cause}. {meanwhile}. This notice comes once a day until that is mended."
    return Message(
        id=f"{now.date()}-state-{hashlib.sha256(body.encode()).hexdigest()[:12]}",
        written_at=now,
        severity=Severity.WARNING,
        subject="volmon cannot save its state: check the disk",
        brief=body,
        text=body,
        html=render("message/test.html", body=body),
    )
