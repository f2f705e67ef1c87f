"""Messages about volmon itself, which carry no alert."""

from collections.abc import Sequence
from datetime import datetime

from volmon import text
from volmon.alerts.alert import Severity
from volmon.alerts.message import Message, message_id
from volmon.report.templating import quoting_code, render


def compose_state_failure(cause: str, now: datetime, *, is_watching: bool) -> Message:
    """Its id is the same all day, for the same trouble."""
    meanwhile = (
        "Alerts are still sent, but nothing is saved and the dashboard is not updated"
        if is_watching
        else "No market is being watched, so silence does not mean calm"
    )
    body = f"volmon {cause}. {meanwhile}. This notice comes once a day until that is mended."
    subject = "volmon cannot save its state: check the disk"
    return _notice(message_id(now.date(), "state", body), now, Severity.WARNING, subject, body)


def compose_test(names: Sequence[str], now: datetime) -> Message:
    body = (
        f"This is a test of volmon's delivery. Alerts for {text.some(names, 10)} will arrive the "
        "same way. No action is needed."
    )
    subject = "Test: volmon can reach you"
    return _notice(message_id(now.date(), "test", now), now, Severity.INFO, subject, body)


def _notice(id_: str, now: datetime, severity: Severity, subject: str, body: str) -> Message:
    html = render("message/notice.html", body=body)
    plain = quoting_code(body)
    return Message(id_, now, severity, subject, brief=plain, text=plain, html=html)
