"""Slack, Teams, Telegram, ntfy and webhooks, through Apprise."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial

from volmon.alerts.alert import Severity
from volmon.alerts.message import Message
from volmon.delivery.channel import Refusal
from volmon.delivery.deadline import within
from volmon.delivery.settings import ChatSettings, read_secret
from volmon.errors import InputError

TIMEOUT_SECONDS = 30.0
# Pushover and PagerDuty refuse more than 1,024 characters, and Pushover a title over 250.
MAX_CHARACTERS = 1000
_MAX_TITLE = 250
_JOINT = len("\r\n")  # where a service has no titles, Apprise puts the title above the body


class ChatChannel:
    recipients = ("",)

    def __init__(self, settings: ChatSettings) -> None:
        import apprise

        # Its log lines quote the URL, which is the secret.
        logging.getLogger("apprise").disabled = True
        self.name = settings.name
        self.min_severity = settings.min_severity
        self._variable = settings.url_env
        # Its own time limit leaves a thread that the process cannot exit without.
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(service_timeout=0))
        if not self._apprise.add(read_secret(settings.url_env, "alerts.channels.url_env").strip()):
            raise InputError(
                f"{settings.url_env} does not hold a URL that Apprise knows; "
                "it should look like slack://..., tgram://..., ntfys://... or jsons://..."
            )
        for service in self._apprise:
            # Apprise's 4 seconds would count a slow success as a failure, and repeat the message.
            service.socket_connect_timeout = service.socket_read_timeout = TIMEOUT_SECONDS

    def send(self, message: Message, recipients: Sequence[str]) -> Mapping[str, Refusal]:
        title = _shortened(message.subject, _MAX_TITLE)
        # Discord drops an empty body and Pushover refuses one.
        body = message.brief.strip() or message.subject
        notify = partial(
            self._apprise.notify,
            title=title,
            body=_shortened(body, MAX_CHARACTERS - len(title) - _JOINT),
            body_format="text",
            notify_type="info" if message.severity is Severity.INFO else "warning",
        )
        remedy = f"check it, and the URL in {self._variable}"
        try:
            if within(TIMEOUT_SECONDS, notify):
                return {}
        except TimeoutError:
            reason = f"the service did not answer in {TIMEOUT_SECONDS:g} seconds; {remedy}"
            return dict.fromkeys(recipients, Refusal(reason, channel_down=True))
        # Apprise does not tell a passing failure from a lasting one, so the message waits.
        reason = f"the service did not take the message; {remedy}"
        return dict.fromkeys(recipients, Refusal(reason))


def _shortened(words: str, most: int) -> str:
    """Cut between words, so that no figure is left with half its digits.

    >>> _shortened("VaR 12.5% (250,000)", 16)
    'VaR 12.5%…'
    """
    return words if len(words) <= most else words[: most - 1].rsplit(maxsplit=1)[0] + "…"
