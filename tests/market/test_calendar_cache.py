import numpy as np
import pytest

from volmon.market import calendars

in_a_new_process = calendars.get_calendar.__wrapped__


@pytest.fixture(autouse=True)
def _cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(calendars, "user_cache_path", lambda name: tmp_path / name)


def test_a_kept_calendar_equals_a_built_one(monkeypatch):
    built = in_a_new_process("XETR")
    monkeypatch.delattr(calendars, "exchange_code")  # building starts there

    kept = in_a_new_process("XETR")

    assert kept == built
    np.testing.assert_equal(vars(kept.listed), vars(built.listed))


def test_a_calendar_that_was_cut_short_is_built_again(tmp_path):
    built = in_a_new_process("XETR")
    (path,) = tmp_path.rglob("*.npz")
    path.write_bytes(path.read_bytes()[:999])

    assert in_a_new_process("XETR") == built


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "volmon").write_text("a file, where the folder would be")

    assert in_a_new_process("XETR").name == "XETR"
