"""A state that SQLite cannot write."""

from contextlib import contextmanager

import pytest

from volmon.store import database


@contextmanager
def limited(pragma):
    prepare = database._prepare

    def prepare_and_limit(connection, path, in_memory):
        prepare(connection, path, in_memory)
        if not in_memory:
            connection.execute(pragma)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_prepare", prepare_and_limit)
        yield


def unwritable():
    return limited("PRAGMA query_only = ON")
