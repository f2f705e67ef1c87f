"""The log of runs."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import date, datetime

from volmon.text import count


@dataclass(frozen=True)
class Run:
    started_at: datetime
    as_of: date | None
    problems: tuple[str, ...]
    output_failure: str  # the problem, if any, that only another run can show to be over

    def __str__(self) -> str:
        as_of = f", as of {self.as_of}" if self.as_of else ""
        problems = f", {count(len(self.problems), 'problem')}" if self.problems else ""
        return f"{self.started_at:%Y-%m-%d %H:%M} UTC{as_of}{problems}"


class Runs:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, run: Run) -> None:
        self._database.execute(
            "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)",
            [
                run.started_at.isoformat(),
                run.as_of and run.as_of.isoformat(),
                not run.problems,
                json.dumps(run.problems),
                run.output_failure,
            ],
        )

    def add_problem(self, problem: str) -> None:
        """To the latest run: a failure of something that follows it, such as the heartbeat."""
        run = self.last()
        assert run
        self._database.execute(
            "UPDATE runs SET succeeded = FALSE, problems = ?, output_failure = ?"
            " WHERE number = (SELECT MAX(number) FROM runs)",
            [
                json.dumps([*run.problems, problem]),
                ". ".join(filter(None, [run.output_failure, problem])),
            ],
        )

    def last(self, *, succeeded: bool = False) -> Run | None:
        """The latest run, or the latest that had no problem."""
        row = self._database.execute(
            "SELECT * FROM runs WHERE succeeded >= ? ORDER BY number DESC LIMIT 1", [succeeded]
        ).fetchone()
        if row is None:
            return None
        return Run(
            datetime.fromisoformat(row["started_at"]),
            row["as_of"] and date.fromisoformat(row["as_of"]),
            tuple(json.loads(row["problems"])),
            row["output_failure"],
        )
