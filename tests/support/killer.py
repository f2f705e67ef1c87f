"""Runs `volmon ARGUMENTS` once for each number read, killing it with SIGKILL at that step.

A step is any SQL write, SMTP command or rename of an output file. Each run is a fork, which
saves importing again. Its exit status is printed.
"""

import os
import signal
import smtplib
import sqlite3
import sys
from itertools import count

import volmon.report.charts
import volmon.workflows.monitoring.run  # noqa: F401
from volmon.cli import main
from volmon.market.calendars import get_calendar


def die_at(last_step):
    steps = count(1)
    connect, replace, putcmd = sqlite3.connect, os.replace, smtplib.SMTP.putcmd

    def step():
        if next(steps) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced_connect(*arguments, **keywords):
        connection = connect(*arguments, **keywords)
        reads = ("SELECT", "PRAGMA", "BEGIN", "--")
        connection.set_trace_callback(lambda sql: sql.startswith(reads) or step())
        return connection

    def after_a_step(function):
        def stepped(*arguments):
            step()
            return function(*arguments)

        return stepped

    sqlite3.connect = traced_connect
    os.replace, smtplib.SMTP.putcmd = after_a_step(replace), after_a_step(putcmd)


if __name__ == "__main__":
    get_calendar("XNYS")
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            die_at(int(line))
            try:
                main()
            except SystemExit as stopped:
                os._exit(stopped.code)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
