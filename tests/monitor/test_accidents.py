"""Kills, full disks, damaged files and runs that overlap."""

import errno
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.desk import sp500
from volmon.store import database

LEHMAN = "2008-09-15"


@pytest.fixture(autouse=True)
def _prices(desk):
    desk.save(sp500())
    desk.configure()


def execute(desk, statement):
    with closing(sqlite3.connect(desk.database)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_a_run_killed_at_any_step_loses_no_alert(desk, mail):
    desk.configure(alerts={"email": mail.settings()})
    desk.run("2008-09-12")
    before = desk.database.read_bytes()
    script = Path(__file__).parents[1] / "support/killer.py"
    command = [sys.executable, "-P", script, "run", "--as-of", LEHMAN]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    copies_sent = []

    with subprocess.Popen(command, **pipes) as killer:

        def run_until(step):
            print(step, file=killer.stdin, flush=True)
            return int(killer.stdout.readline())

        while run_until(len(copies_sent) + 1) == -signal.SIGKILL:
            assert execute(desk, "PRAGMA integrity_check") == [("ok",)]
            assert desk.run(LEHMAN).status == 0

            assert {record.status for record in desk.records()} == {"sent"}
            assert len(desk.alerts("shock")) == 1
            (copy,) = desk.emails()
            assert {email["Message-ID"] for email in mail.received} == {copy["Message-ID"]}
            assert list(desk.folder.rglob("*.tmp")) == []
            copies_sent.append(len(mail.received))

            desk.database.write_bytes(before)
            mail.received.clear()
            for path in desk.folder.glob("output/alerts/*.eml"):
                path.unlink()

    assert len(copies_sent) >= 20
    assert set(copies_sent) == {1, 2}  # two, when killed between sending and marking


def test_two_runs_at_once_send_one_email(desk, mail):
    desk.configure(alerts={"email": mail.settings()})
    command = [sys.executable, "-m", "volmon", "run", "--as-of", LEHMAN]

    runs = [subprocess.Popen(command) for _ in range(2)]

    assert [run.wait(120) for run in runs] == [0, 0]
    assert len(mail.received) == len(desk.emails()) == 1


@pytest.mark.usefixtures("undrawn")
def test_a_full_database_disk_loses_nothing(desk, monkeypatch):
    desk.run("2008-09-12")
    prepare = database._prepare

    def prepare_without_room(connection, *arguments):
        prepare(connection, *arguments)
        connection.execute("PRAGMA max_page_count = 1")  # SQLite's own way to a full disk

    with monkeypatch.context() as patch:
        patch.setattr(database, "_prepare", prepare_without_room)
        result = desk.run(LEHMAN)

    assert result.status == 1
    assert "disk is full" in result.err
    assert str(desk.stored().index[-1].date()) == "2008-09-12"
    assert desk.run(LEHMAN).status == 0
    assert len(desk.emails()) == 1


def test_a_full_output_disk_keeps_old_pages_and_still_sends(desk, mail, monkeypatch):
    desk.configure(alerts={"email": mail.settings()})
    desk.run("2008-09-12")
    page = (desk.folder / "output/index.html").read_bytes()

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_space)
        result = desk.run(LEHMAN)

    assert result.status == 1
    assert len(mail.received) == 1
    assert (desk.folder / "output/index.html").read_bytes() == page
    assert "No space left" in desk.volmon("status", "--as-of", LEHMAN).out
    assert desk.run(LEHMAN).status == 0
    assert len(mail.received) == len(desk.emails()) == 1


def scribble(desk):
    content = desk.database.read_bytes()
    desk.database.write_bytes(content[:8192] + b"\xff" * (len(content) - 8192))


def replace_with_another_database(desk):
    desk.database.unlink()
    execute(desk, "CREATE TABLE recipes (name)")


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("command", ["run", "status"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda desk: execute(desk, "PRAGMA user_version = 99"), "newer"),
        (lambda desk: desk.database.write_text("my notes, saved over it"), "corrupt"),
        (lambda desk: desk.database.write_bytes(desk.database.read_bytes()[:20_000]), "corrupt"),
        (scribble, "corrupt"),
        (replace_with_another_database, "not a volmon database"),
    ],
    ids=["newer", "overwritten", "cut short", "scribbled on", "foreign"],
)
def test_an_unusable_store_is_refused_and_left_alone(desk, damage, cause, command):
    desk.run("2008-09-12")
    damage(desk)
    damaged = desk.database.read_bytes()

    result = desk.volmon(command)

    assert result.status == 2
    assert cause in result.err
    assert desk.database.read_bytes() == damaged
