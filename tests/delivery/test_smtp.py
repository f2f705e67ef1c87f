import asyncio
import socket

import pytest

from tests.support.desk import sp500
from tests.support.drip import serve_drip
from tests.support.mail import MESSAGE, PASSWORD, send, serve_mail, trust
from volmon.delivery import smtp
from volmon.errors import InputError


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_password_only_goes_to_a_trusted_server(security, tmp_path, monkeypatch):
    monkeypatch.setenv("VOLMON_SMTP_PASSWORD", PASSWORD)
    with serve_mail(security) as server:
        (refusal,) = send(server.settings()).values()
        assert "not trusted" in refusal.reason
        assert "ca_file" in refusal.reason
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


GREETING = b"220 hello\r\n"
UP_TO_DATA = GREETING + b"250 hello\r\n250 ok\r\n250 ok\r\n354 go on\r\n"


@pytest.mark.parametrize(
    ("at_once", "slowly", "is_sent"),
    [
        (b"", b"220 " + b"x" * 500, False),
        (b"", b"220-and\r\n" * 500, False),
        (GREETING, b"250-and\r\n" * 500, False),
        (UP_TO_DATA, b"250 " + b"x" * 500, False),
        (UP_TO_DATA + b"250 queued\r\n", b"221 " + b"x" * 500, True),
    ],
    ids=["greeting", "greeting of many lines", "hello", "acceptance", "goodbye"],
)
def test_a_server_that_drips_is_left_at_the_deadline(monkeypatch, at_once, slowly, is_sent):
    monkeypatch.setattr(smtp, "DEADLINE_SECONDS", 0.3)
    settings = {"host": "127.0.0.1", "security": "none", "from": "a@x.org", "to": "b@x.org"}

    with serve_drip(at_once, slowly + b"\r\n") as port:
        refusals = send(settings | {"port": port})

    waiting = [("timed out" in each.reason, each.permanent) for each in refusals.values()]
    assert waiting == ([] if is_sent else [(True, False)])


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_deadline_holds_under_tls(security, tmp_path, monkeypatch):
    monkeypatch.setattr(smtp, "DEADLINE_SECONDS", 0.3)

    async def accept_slowly(*_):
        await asyncio.sleep(5)
        return "250 OK"

    monkeypatch.setattr("tests.support.mail.MailServer.handle_DATA", accept_slowly)
    with serve_mail(security) as server:
        trust(server, tmp_path, monkeypatch)
        (refusal,) = send(server.settings()).values()

    assert "timed out" in refusal.reason


@pytest.mark.parametrize(("name", "cause"), [("absent", "cannot be read"), ("text", "holds no")])
def test_an_unusable_ca_file_is_named(mail, tmp_path, name, cause):
    (tmp_path / "text").write_text("not a certificate")

    with pytest.raises(InputError, match=f"alerts.email.ca_file.*{name}.*{cause}"):
        send(mail.settings(ca_file=tmp_path / name))


def test_a_password_that_smtp_cannot_carry_is_refused_unseen(mail, monkeypatch):
    monkeypatch.setenv("VOLMON_SMTP_PASSWORD", "pässword")

    with pytest.raises(InputError, match="ASCII") as refused:
        send(mail.settings())

    assert "pässword" not in str(refused.value)


@pytest.mark.parametrize(
    ("reply", "is_sent_later"), [("5.4.5 Daily limit", True), ("5.1.1", False)]
)
def test_mail_over_the_daily_quota_is_sent_by_a_later_run(
    desk, mail, undrawn, reply, is_sent_later
):
    desk.save(sp500())
    desk.configure(alerts={"email": mail.settings()})
    mail.refusals["*"] = f"550 {reply}"
    assert desk.run("2008-09-15").status == 1

    mail.refusals.clear()
    desk.run("2008-09-15")

    assert len(mail.received) == is_sent_later
