import os

from volmon.cores import map_sources
from volmon.errors import InputError


def test_bad_items_are_reported_in_their_place_and_the_rest_finish():
    def reciprocal(number):
        if number < 0:
            raise InputError("must not be negative")
        return 1 / number

    outcomes = sorted(map_sources(reciprocal, [2, -1, 0, 4]), key=lambda one: one.position)

    assert [one.result for one in outcomes] == [0.5, None, None, 0.25]
    assert isinstance(outcomes[1].error, InputError)
    assert "ZeroDivisionError" in str(outcomes[2].error)


def test_a_single_item_starts_no_other_process():
    (outcome,) = map_sources(lambda _: os.getpid(), ["only"])

    assert outcome.result == os.getpid()
