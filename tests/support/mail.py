"""A real SMTP server on loopback, with TLS and a login."""

import email
import email.policy
import socket
import ssl
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from volmon.delivery.settings import EmailSettings
from volmon.delivery.smtp import EmailChannel
from volmon.report.email.notices import compose_test

PASSWORD = "correct-horse-9"
MESSAGE = compose_test(["S&P 500"], datetime(2008, 9, 15, tzinfo=UTC))


def send(settings):
    channel = EmailChannel(EmailSettings.of(**settings))
    return channel.send(MESSAGE, channel.recipients)


def parse_email(content):
    return email.message_from_bytes(content, policy=email.policy.default)


def words_of(message):
    """The plain text, unwrapped."""
    return " ".join(message.get_body(("plain",)).get_content().split())


@dataclass
class MailServer:
    port: int
    security: str
    authority: trustme.CA
    ca_file: str | None = None  # once the user trusts it
    received: list = field(default_factory=list)
    recipients: list = field(default_factory=list)  # of each message received
    logins: list = field(default_factory=list)
    refusals: dict = field(default_factory=dict)  # the reply to an address, or to "*"

    @property
    def subjects(self):
        return [message["Subject"] for message in self.received]

    def settings(self, **changes):
        return {
            "host": "127.0.0.1",
            "port": self.port,
            "security": self.security,
            "ca_file": self.ca_file,
            "username": "me",
            "from": "volmon@example.com",
            "to": ["desk@example.com"],
        } | changes

    def authenticate(self, _server, _session, _envelope, _mechanism, login):
        self.logins.append(login.password.decode())
        return AuthResult(success=login.password.decode() == PASSWORD, handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if refusal := self.refusals.get(address, self.refusals.get("*")):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.received.append(parse_email(envelope.content))
        self.recipients.append(envelope.rcpt_tos)
        return "250 OK"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve_mail(security="starttls"):
    server = MailServer(free_port(), security, trustme.CA())
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    server.authority.issue_cert("127.0.0.1").configure_cert(context)
    options = {
        "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
        "tls": {"ssl_context": context, "auth_require_tls": False},
        "none": {"auth_require_tls": False},
    }[security]
    controller = Controller(
        server, "127.0.0.1", server.port, authenticator=server.authenticate, **options
    )
    controller.start()
    try:
        yield server
    finally:
        controller.stop()


def trust(server, folder, monkeypatch):
    """Set things up as a user of this server would."""
    server.authority.cert_pem.write_to_path(folder / "authority.pem")
    server.ca_file = str(folder / "authority.pem")
    monkeypatch.setenv("VOLMON_SMTP_PASSWORD", PASSWORD)
