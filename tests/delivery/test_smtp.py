import socket
from datetime import UTC, datetime

import pytest

from tests.support.mail import PASSWORD, serve_mail, trust
from volmon.delivery import smtp
from volmon.delivery.settings import EmailSettings
from volmon.delivery.smtp import EmailChannel
from volmon.errors import InputError
from volmon.report.compose import compose_test

MESSAGE = compose_test(["S&P 500"], datetime(2008, 9, 15, tzinfo=UTC))


def send(settings):
    channel = EmailChannel(EmailSettings.of(**settings))
    return channel.send(MESSAGE, channel.recipients)


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_password_only_goes_to_a_trusted_server(security, tmp_path, monkeypatch):
    monkeypatch.setenv("VOLMON_SMTP_PASSWORD", PASSWORD)
    with serve_mail(security) as server:
        (refusal,) = send(server.settings()).values()
        assert "not trusted" in refusal.reason
        assert not refusal.permanent
        assert server.logins == server.received == []

        trust(server, tmp_path, monkeypatch)
        assert send(server.settings()) == {}
        assert server.subjects == [MESSAGE.subject]


def test_a_server_without_starttls_never_sees_the_password(monkeypatch):
    monkeypatch.setenv("VOLMON_SMTP_PASSWORD", PASSWORD)
    with serve_mail("none") as server:
        (refusal,) = send(server.settings(security="starttls")).values()
        assert "STARTTLS" in refusal.reason
        assert server.logins == server.received == []

        assert send(server.settings(username=None)) == {}


def test_a_refused_login_keeps_the_message_waiting(mail, monkeypatch):
    monkeypatch.setenv("VOLMON_SMTP_PASSWORD", "wrong")

    (refusal,) = send(mail.settings()).values()

    assert "refused the login" in refusal.reason
    assert not refusal.permanent


def test_a_hang_up_midway_leaves_every_recipient_waiting(mail):
    mail.refusals["b@example.com"] = "421 shutting down"

    refusals = send(mail.settings(to="a@example.com, b@example.com, c@example.com"))

    assert mail.received == []
    assert [refusal.permanent for refusal in refusals.values()] == [False, False, False]


def test_a_silent_server_times_out(mail, monkeypatch):
    monkeypatch.setattr(smtp, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (refusal,) = send(mail.settings(port=silent.getsockname()[1])).values()

    assert "timed out" in refusal.reason


def test_a_password_that_smtp_cannot_carry_is_refused_unseen(mail, monkeypatch):
    monkeypatch.setenv("VOLMON_SMTP_PASSWORD", "pässword")

    with pytest.raises(InputError, match="ASCII") as refused:
        send(mail.settings())

    assert "pässword" not in str(refused.value)
