"""Email over SMTP, with verified TLS and a deadline, neither of which smtplib has by default."""

import io
import re
import smtplib
import socket
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from email.utils import parseaddr
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from volmon.alerts.message import Message
from volmon.delivery.channel import Refusal
from volmon.delivery.eml import as_email
from volmon.delivery.oauth import NoTokenError, Tokens
from volmon.delivery.settings import EmailSettings, read_secret
from volmon.errors import InputError
from volmon.masking import masked
from volmon.text import one_line

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

TIMEOUT_SECONDS = 30.0  # of silence
DEADLINE_SECONDS = 60.0  # for one message, from the greeting to the last reply

_PASSWORDS_ARE_OFF = re.compile(r"\b5\.7\.30\b|basic authentication is (disabled|not)", re.I)
_OVER_QUOTA = re.compile(r"\b5\.4\.5\b")  # Gmail's daily limit, which clears within a day
_USE_OAUTH = "this server takes no password; set alerts.email.oauth instead"


class _Replies(io.RawIOBase):
    """What a server sends before the deadline. A socket's timeout starts anew with each byte."""

    def __init__(self, connection: socket.socket, deadline: float) -> None:
        self._connection = connection
        self._deadline = deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if (seconds_left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        self._connection.settimeout(min(seconds_left, TIMEOUT_SECONDS))
        return self._connection.recv_into(buffer)


class _Session(smtplib.SMTP):
    @cached_property
    def _deadline(self) -> float:
        return time.monotonic() + DEADLINE_SECONDS

    def getreply(self) -> tuple[int, bytes]:
        if self.file is None and self.sock:  # at the start, and again after STARTTLS
            self.file = io.BufferedReader(_Replies(self.sock, self._deadline))
        return super().getreply()


class _TlsSession(_Session, smtplib.SMTP_SSL):
    pass


def _trusting(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        cause = "holds no certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise InputError(
            f"alerts.email.ca_file, {ca_file}, {cause}; name the authority's file, in PEM format"
        ) from error


class EmailChannel:
    name = "email"

    def __init__(self, settings: EmailSettings) -> None:
        self.recipients = settings.recipients
        self.min_severity = settings.min_severity
        self._settings = settings
        self._tls = _trusting(settings.ca_file)
        self._tokens = Tokens(settings.oauth) if settings.oauth else None
        self._secret = ""  # the password, or the latest token
        if settings.username and not settings.oauth:
            self._secret = read_secret(settings.password_env, "alerts.email.password_env")
        if not f"{settings.username}{self._secret}".isascii():
            raise InputError(
                f"alerts.email.username and {settings.password_env} must be ASCII for an "
                "SMTP login; use an app password"
            )

    def send(self, message: Message, recipients: Sequence[str]) -> Mapping[str, Refusal]:
        try:
            if self._tokens:
                self._secret = self._tokens.current()
            with closing(self._connect()) as server:
                self._log_in(server)
                refusals = self._submit(server, message, recipients)
                with suppress(OSError):  # the message is already accepted or refused
                    server.quit()
        except NoTokenError as error:
            return dict.fromkeys(recipients, Refusal(str(error), channel_down=True))
        except OSError as error:
            # A refused certificate or login is no fault of this message, so it keeps waiting.
            return dict.fromkeys(recipients, Refusal(self._trouble(error), channel_down=True))
        return refusals

    def _connect(self) -> smtplib.SMTP:
        if self._settings.transport == "tls":
            return _TlsSession(*self._settings.server, timeout=TIMEOUT_SECONDS, context=self._tls)
        return _Session(*self._settings.server, timeout=TIMEOUT_SECONDS)

    def _log_in(self, server: smtplib.SMTP) -> None:
        if self._settings.transport == "starttls":
            server.starttls(context=self._tls)
        if self._tokens:
            server.ehlo_or_helo_if_needed()
            # A token is too long for the AUTH line. Any second challenge is an error's details.
            answers = iter([f"user={self._settings.username}\1auth=Bearer {self._secret}\1\1"])
            server.auth("XOAUTH2", lambda _=None: next(answers, ""), initial_response_ok=False)
        elif self._settings.username:
            server.ehlo_or_helo_if_needed()
            if server.esmtp_features.get("auth", "").upper().split() == ["XOAUTH2"]:
                raise NoTokenError(f"{self._settings.host}: {_USE_OAUTH}")
            server.login(self._settings.username, self._secret)

    def _submit(
        self, server: smtplib.SMTP, message: Message, recipients: Sequence[str]
    ) -> dict[str, Refusal]:
        email = as_email(message, self._settings)
        replies: Mapping[str, tuple[int, bytes | str]]
        try:
            replies = server.send_message(email, parseaddr(self._settings.sender)[1], recipients)
        except smtplib.SMTPRecipientsRefused as error:
            # After a 421 smtplib stops early and sends to nobody, naming only some.
            unnamed = dict.fromkeys(recipients, (421, b"the server closed the connection"))
            replies = unnamed | error.recipients
        except (smtplib.SMTPSenderRefused, smtplib.SMTPDataError) as error:
            replies = dict.fromkeys(recipients, (error.smtp_code, error.smtp_error))
        return {recipient: self._refusal(*reply) for recipient, reply in replies.items()}

    def _refusal(self, code: int, words: bytes | str) -> Refusal:
        reply = self._reply(code, words)
        if self._wants_oauth(words):
            return Refusal(f"{reply}; {_USE_OAUTH}", channel_down=True)
        if _OVER_QUOTA.search(reply):
            return Refusal(reply, channel_down=True)
        return Refusal(reply, permanent=code >= 500)

    def _wants_oauth(self, words: bytes | str) -> bool:
        return not self._tokens and bool(_PASSWORDS_ARE_OFF.search(str(words)))

    def _trouble(self, error: OSError) -> str:
        host, port = self._settings.server
        match error:
            case smtplib.SMTPAuthenticationError():
                reply = self._reply(error.smtp_code, error.smtp_error)
                remedy = f"check the username and {self._settings.password_env}"
                if self._wants_oauth(error.smtp_error):
                    remedy = _USE_OAUTH
                elif self._tokens:
                    remedy = "check that the application has SMTP.SendAsApp and may use the mailbox"
                return f"{host} refused the login ({reply}); {remedy}"
            case smtplib.SMTPResponseException():
                return f"{host} answered {self._reply(error.smtp_code, error.smtp_error)}"
            case ssl.SSLCertVerificationError():
                return (
                    f"the certificate of {host} is not trusted ({error.verify_message}); "
                    "for a private authority, set alerts.email.ca_file"
                )
        cause = error.strerror or str(error).rstrip(".")
        return f"cannot send through {host}:{port} ({cause}); check host, port and security"

    def _reply(self, code: int, words: bytes | str) -> str:
        reply = words.decode(errors="replace") if isinstance(words, bytes) else words
        return f"{code} {one_line(masked(reply, [self._secret]))[:200]}"
