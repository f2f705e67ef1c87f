"""A message as an email, with plain text, HTML and the chart inline, and its copy on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.header import Header
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from pathlib import Path
from typing import cast

from volmon.alerts.alert import FILE_CHANNEL, Severity, message_file
from volmon.alerts.message import CHART_ID, Message
from volmon.delivery.channel import Refusal
from volmon.delivery.settings import EmailSettings
from volmon.errors import StorageError
from volmon.output import write_atomically
from volmon.text import one_line

_NOBODY = "volmon <volmon@localhost>"
# The longest lines of RFC 5322 and RFC 2047.
_LONGEST_BARE_SUBJECT = 998 - len("Subject: ")
_ENCODED_LINE = 76


@dataclass(frozen=True)
class FileChannel:
    """The .eml copy. As a channel it is retried like any other, so a full disk loses none."""

    folder: Path
    email: EmailSettings | None = None
    name = FILE_CHANNEL
    recipients = ("",)
    min_severity = Severity.INFO

    def send(self, message: Message, recipients: Sequence[str]) -> Mapping[str, Refusal]:
        try:
            content = as_email(message, self.email).as_bytes()
            write_atomically(self.folder / message_file(message.id), content)
        except StorageError as error:
            return dict.fromkeys(recipients, Refusal(str(error), channel_down=True))
        return {}


def as_email(message: Message, settings: EmailSettings | None) -> EmailMessage:
    # Seven-bit, because not every relay takes eight-bit bodies.
    email = EmailMessage(policy=SMTP.clone(cte_type="7bit", refold_source="none"))
    email.set_raw("Subject", _folded(one_line(message.subject)))
    email["From"] = settings.sender if settings else _NOBODY
    email["To"] = ", ".join(settings.to) if settings else _NOBODY
    email["Date"] = format_datetime(message.written_at)
    email["Message-ID"] = _header_id(message.id)
    email["Auto-Submitted"] = "auto-generated"
    if message.follows:
        email["In-Reply-To"] = _header_id(message.follows[-1])
        email["References"] = " ".join(map(_header_id, message.follows))
    email.set_content(message.text)
    email.add_alternative(message.html, subtype="html")
    if message.chart:
        html = cast(EmailMessage, email.get_body(("html",)))
        html.add_related(message.chart, "image", "png", cid=f"<{CHART_ID}>")
    return email


def _folded(subject: str) -> str:
    """The email package's own folding loses spaces between encoded words."""
    # Left bare, "=?...?=" in a market's name would be decoded, line breaks included.
    if subject.isascii() and "=?" not in subject and len(subject) <= _LONGEST_BARE_SUBJECT:
        return subject
    return Header(subject, "utf-8", header_name="Subject").encode(maxlinelen=_ENCODED_LINE)


def _header_id(message_id: str) -> str:
    return f"<{message_id}@volmon.invalid>"
