"""A limit on a whole request. Libraries only limit each read, which a slow drip never trips."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Result = TypeVar("Result")


def within(seconds: float, request: Callable[[], Result]) -> Result:
    """The request's result or its error, or else TimeoutError."""
    outcome: Future[Result] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(request())
        except Exception as error:
            outcome.set_exception(error)

    # Not an executor's thread, which the process would wait for on its way out.
    Thread(target=attempt, daemon=True).start()
    return outcome.result(seconds)
