from datetime import date

import pytest

from volmon.errors import InputError
from volmon.market.catalogue import Crisis, Event, load_catalogue


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("lehman", date(2008, 9, 15)),
        ("flash-crash", date(2010, 5, 6)),
        ("COVID", date(2020, 3, 16)),
        ("Global financial crisis", date(2008, 10, 10)),
    ],
)
def test_a_crisis_is_found_by_short_name_or_title(name, day):
    crisis = load_catalogue().crisis(name)

    assert crisis.start <= day <= crisis.end


@pytest.mark.parametrize(("typed", "meant"), [("lehmann", "lehman"), ("1987", "black-monday")])
def test_an_unknown_crisis_names_the_nearest(typed, meant):
    with pytest.raises(InputError, match=f"did you mean {meant}"):
        load_catalogue().crisis(typed)


def test_an_event_is_named_only_where_it_happened():
    catalogue = load_catalogue()

    assert catalogue.event_name(date(2008, 9, 15), "us") == "Lehman bankruptcy"
    assert catalogue.event_name(date(2008, 9, 16), "jp") == "Lehman bankruptcy"
    assert catalogue.event_name(date(2010, 5, 6), "jp") is None


def test_the_users_entries_add_to_the_packaged_ones_and_win_a_clash():
    mine = Crisis.of(name="lehman", start="2008-09-10", end="2008-09-20")
    label = Event.of(name="Our bad day", date="2008-09-15", regions="US, uk")

    catalogue = load_catalogue([mine], [label])

    assert catalogue.crisis("lehman") == mine
    assert len(catalogue.crises) == len(load_catalogue().crises)
    assert catalogue.event_name(date(2008, 9, 15), "us") == "Our bad day"
    assert catalogue.event_name(date(2008, 9, 15), "eu") == "Lehman bankruptcy"


def test_a_crisis_cannot_end_before_it_starts():
    with pytest.raises(InputError, match="must not end"):
        Crisis.of(name="mine", start="2020-02-01", end="2020-01-01")
