"""The real msal and smtplib, against a token service and a mail server on loopback."""

import json
import logging
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, quote

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from tests.support.desk import sp500
from tests.support.mail import MESSAGE, MailServer, free_port, send
from volmon.delivery import oauth
from volmon.delivery.settings import EmailSettings
from volmon.delivery.smtp import EmailChannel
from volmon.errors import InputError

SECRET = "Qx8Q~zj/7+kw.9vv="
TOKEN = "eyJ0eXAi" + "Zq7_" * 400  # as long as a real one
PASSWORDS_OFF = "550 5.7.30 Basic authentication is not supported for Client Submission."


class _Entra(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/example.com/v2.0/.well-known/openid-configuration":
            return self.answer(400, error="invalid_tenant")
        base = f"{self.server.origin}/example.com/oauth2/v2.0"
        ends = {"authorization_endpoint": f"{base}/authorize", "token_endpoint": f"{base}/token"}
        return self.answer(200, **ends)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.forms.append(form)
        if (secret := form["client_secret"]) != self.server.secret:
            why = f"AADSTS7000215: Invalid client secret {quote(secret, safe='')}"
            return self.answer(401, error="invalid_client", error_description=why)
        return self.answer(200, access_token=TOKEN, token_type="Bearer", expires_in=3599)

    def answer(self, status, **body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


async def _xoauth2(self, server, _arguments):
    login = (await server.challenge_auth("")).decode()
    self.logins.append(login)
    if login == f"user=risk@example.com\1auth=Bearer {TOKEN}\1\1":
        return AuthResult(success=True)
    return AuthResult(success=False, handled=False, message=f"535 5.7.3 No: {login[:90]!r}")


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(MailServer, "auth_XOAUTH2", _xoauth2, raising=False)
    monkeypatch.setattr(SMTP, "line_length_limit", 12288)  # RFC 4954's, for a login


@pytest.fixture
def entra(mail, monkeypatch):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    mail.authority.issue_cert("127.0.0.1").configure_cert(context)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", mail.ca_file)
    monkeypatch.setenv("VOLMON_OAUTH_SECRET", SECRET)
    monkeypatch.delenv("VOLMON_SMTP_PASSWORD")
    with HTTPServer(("127.0.0.1", 0), _Entra) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.origin = f"https://127.0.0.1:{server.server_port}"
        server.forms, server.secret = [], SECRET
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def settings(mail, entra, username="risk@example.com", **changes):
    application = {"tenant": "example.com", "client_id": "app", "authority": entra.origin}
    return mail.settings(username=username, oauth=application | changes)


def test_one_token_by_client_credentials_sends_several_messages(mail, entra):
    channel = EmailChannel(EmailSettings.of(**settings(mail, entra)))
    assert entra.forms == []

    assert [channel.send(MESSAGE, channel.recipients) for _ in range(2)] == [{}, {}]

    (form,) = entra.forms
    assert (form["grant_type"], form["client_id"]) == ("client_credentials", "app")
    assert form["scope"] == "https://outlook.office365.com/.default"
    assert mail.subjects == [MESSAGE.subject] * 2


def test_an_alert_waits_out_an_expired_secret_which_is_never_shown(
    desk, mail, entra, caplog, undrawn
):
    caplog.set_level(logging.DEBUG, "msal")
    desk.save(sp500())
    desk.configure(alerts={"email": settings(mail, entra)})
    entra.secret = "another"

    refused = desk.run("2008-09-15")
    entra.secret = SECRET
    sent = desk.run("2008-09-15")

    assert (refused.status, sent.status, len(mail.received)) == (1, 0, 1)
    assert "AADSTS7000215: Invalid client secret ***" in " ".join(refused.err.split())
    assert "VOLMON_OAUTH_SECRET" in refused.err
    shown = refused.err + sent.out + caplog.text + desk.database.read_text("latin-1")
    assert SECRET[:6] not in shown
    assert TOKEN[:12] not in shown


def test_a_mailbox_that_refuses_the_token_names_the_permission(mail, entra):
    (refusal,) = send(settings(mail, entra, username="other@example.com")).values()

    assert ("SMTP.SendAsApp" in refusal.reason, refusal.permanent) == (True, False)
    assert "Zq7_" not in refusal.reason


@pytest.mark.parametrize("fault", ["tenant", "down", "untrusted", "silent"])
def test_without_a_token_the_message_waits(mail, entra, monkeypatch, fault):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1] if fault == "silent" else free_port()
        changes = {"authority": f"https://127.0.0.1:{port}"}
        if fault == "tenant":
            changes = {"tenant": "exmaple.com"}
        elif fault == "untrusted":
            changes = {}
            monkeypatch.delenv("REQUESTS_CA_BUNDLE")
        elif fault == "silent":
            monkeypatch.setattr(oauth, "TIMEOUT_SECONDS", 0.1)

        (refusal,) = send(settings(mail, entra, **changes)).values()

    assert "no token came" in refusal.reason
    assert (refusal.permanent, entra.forms, mail.logins) == (False, [], [])


@pytest.mark.parametrize("when", ["login", "sending", "greeting"])
def test_the_refusal_of_a_password_names_oauth_and_keeps_the_message(mail, monkeypatch, when):
    async def refuse(*_):
        return PASSWORDS_OFF

    async def offer_only_oauth(_self, _server, session, _envelope, name, replies):
        session.host_name = name
        return [line.replace("LOGIN PLAIN ", "") for line in replies]

    hook = {"login": "AUTH", "sending": "MAIL", "greeting": "EHLO"}[when]
    handler = offer_only_oauth if when == "greeting" else refuse
    monkeypatch.setattr(MailServer, f"handle_{hook}", handler, raising=False)

    (refusal,) = send(mail.settings()).values()

    assert ("alerts.email.oauth" in refusal.reason, refusal.permanent) == (True, False)


@pytest.mark.parametrize(
    ("email", "application", "words"),
    [
        ({"username": None}, {}, "no username"),
        ({"password_env": "MINE"}, {}, "remove password_env"),
        ({"security": "none"}, {}, "unencrypted"),
        ({}, {"authority": "http://127.0.0.1"}, "must be https://"),
        ({}, {"tenant": "a/b"}, "tenant must be"),
        ({}, {"client_secret": SECRET}, "client_secret_env"),
        ({}, {"client_secret_env": SECRET}, "name of an environment variable"),
        ({}, {"client_secret_env": "NOT_SET"}, "NOT_SET, which is not set"),
    ],
)
def test_a_mistake_in_the_settings_is_named_at_the_start(mail, entra, email, application, words):
    with pytest.raises(InputError, match=words) as refused:
        EmailChannel(EmailSettings.of(**settings(mail, entra, **application) | email))

    assert SECRET not in str(refused.value)
