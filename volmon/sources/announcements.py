"""Announcements from a user's table: a file or a URL, with a date and perhaps a time for each."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Annotated
from zoneinfo import available_timezones

import numpy as np
from pydantic import BeforeValidator, TypeAdapter, ValidationInfo

from volmon.errors import FetchError, InputError, VolmonError
from volmon.market.announcements import NEW_YORK, Announcement
from volmon.settings import ConfigPath
from volmon.sources.addresses import Address, is_url
from volmon.sources.files import grids_of, open_grids
from volmon.sources.tables.cells import TEXT, folded, is_null, shown, text_of
from volmon.sources.tables.dates import is_written_date, read_stamps
from volmon.sources.tables.headings import Field, field_of
from volmon.sources.tables.table import HEAD_ROWS, Row
from volmon.sources.web import Web
from volmon.text import one_line

MOST_ANNOUNCEMENTS = 100_000
_HEADINGS = {
    "date": {"date", "day", "datum", "datetime"},
    "zone": {"zone", "timezone", "tz"},
    "time": {"time", "hour", "when", "timing", "uhrzeit", "zeit", "heure", "hora"},
    "symbol": {"symbol", "ticker"},
    "name": {"name", "event", "announcement", "title"},
}
_ZONES = {
    short: zone
    for zone, shorts in {
        NEW_YORK: "et est edt eastern ny",
        "America/Chicago": "ct cst cdt",
        "America/Los_Angeles": "pt pst pdt",
        "Europe/London": "bst",
        "Europe/Berlin": "cet cest mez mesz frankfurt",
        "Asia/Tokyo": "jst",
        "UTC": "z gmt",
    }.items()
    for short in shorts.split()
}
_CLOCK = re.compile(
    r"(\d\d?)(?:[:.h](\d\d)(?::\d\d(?:\.\d+)?)?)?\s*(?:([ap])\.?m\b\.?)?\s*"
    r"(?:(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?|(\D*))"
)
_TIME_IN_A_DATE = re.compile(r"(?:T|,? at |,? )(\d\d?(?::\d\d| ?[AaPp]\.?[Mm]\b).*)")
_PARTS_OF_THE_DAY = {r"amc|(after|post).*": time(23, 59), r"bmo|(before|pre).*": time(0, 1)}
_NO_TIME = re.compile(r"tb[acd]|tns|tas|.*not.supplied|unknown|0?0:00(:00)?([-+z].*)?")


def _file_or_url(given: object, info: ValidationInfo) -> object:
    if isinstance(given, str) and is_url(given):
        return Address(given).template
    return TypeAdapter(ConfigPath).validate_python(given, context=info.context)


Place = Annotated[Path | str, BeforeValidator(_file_or_url)]  # text is a URL


def places_of(given: "str | Path | Iterable[str | Path] | None") -> list[Place]:
    """From an argument that names any number of files or URLs."""
    several = [given] if isinstance(given, str | Path) else [] if given is None else list(given)
    if not all(isinstance(each, str | Path) for each in several):
        raise InputError("earnings and announcements are given as the names of files, or as URLs")
    return [each if isinstance(each, str) and is_url(each) else Path(each) for each in several]


def place_key(place: Place) -> str:
    """What its dates are stored under. A URL may hold a secret."""
    return str(place.resolve()) if isinstance(place, Path) else sha256(place.encode()).hexdigest()


def place_label(place: Place) -> str:
    return Address(place).label if isinstance(place, str) else one_line(str(place))


def read_announcements(place: Place, web: Web) -> tuple[Announcement, ...]:
    """One without a name has an empty one. Raises InputError or FetchError."""
    if isinstance(place, Path):
        with open_grids(place) as grids:
            return _read(grids)
    address = Address(place)
    try:
        with grids_of(web.download(address.expanded())) as grids:
            return _read(grids)
    except VolmonError as error:
        raise FetchError(f"{address.label}: {address.hide(str(error))}") from None


def _read(grids: Mapping[str, Iterator[Row]]) -> tuple[Announcement, ...]:
    tables = [table for rows in grids.values() if (table := _table(rows))]
    if not tables:
        raise InputError("no line has the heading date; add it, with a date on each line below")
    # The right separator is the one that reveals the most columns.
    columns, zone, rows = max(tables, key=lambda table: len(table[0]))
    lines = []
    for number, cells in rows:
        texts = [text_of(cell) for cell in cells]
        if any(texts) and not texts[0].startswith("#"):
            line = {field: texts[at] for field, at in columns.items() if at < len(texts)}
            lines.append((number, line))
        if len(lines) > MOST_ANNOUNCEMENTS:
            raise InputError(f"it has over {MOST_ANNOUNCEMENTS:,} dates; keep those that you need")
    if not lines:
        raise InputError("it has no dates; give each a line under the headings")
    parts = [_TIME_IN_A_DATE.split(line.get("date", "")) for _, line in lines]
    found = []
    for (number, line), part, day in zip(lines, parts, _days([p[0] for p in parts]), strict=True):
        try:
            if day is None:
                raise ValueError(f"has {shown(part[0])} for a date; write it as 2024-01-31")
            each = Announcement(one_line(line.get("name", ""))[:60], day)
            each = replace(
                each, symbol=line.get("symbol", ""), zone=_zone(line.get("zone")) or zone
            )
            found.append(_timed(each, folded(line.get("time") or "".join(part[1:]))))
        except ValueError as error:
            raise InputError(f"line {number} {error}") from None
    return tuple(found)


def _table(rows: Iterator[Row]) -> tuple[dict[str, int], str | None, Iterator[Row]] | None:
    """Each field's column, any zone in the times' heading, and the rows. Bare dates need none."""
    for number, cells in islice(rows, HEAD_ROWS):
        texts = [text_of(cell)[:200] for cell in cells]
        if len(texts) == 1 and is_written_date(texts[0]):
            return {"date": 0}, None, chain([(number, cells)], rows)
        columns: dict[str, int] = {}
        zone = None
        for column, text in enumerate(texts):
            words = re.findall(r"[^\W_]+", folded(text))
            field = next((name for name, own in _HEADINGS.items() if own.intersection(words)), "")
            field = field or ("date" if field_of(text) is Field.DATE else "")
            if field and len(words) < 5 and not re.search("[\t;|,]", text):
                if columns.setdefault(field, column) != column and field == "date":
                    raise InputError(f"line {number} has two columns of dates; keep one")
                if field == "time":
                    zone = _zones().get("".join(w for w in words if w not in _HEADINGS["time"]))
        if "date" in columns and not any(map(is_written_date, texts)):
            return columns, zone, rows
    return None


def _days(texts: list[str]) -> list[date | None]:
    try:
        days = read_stamps(np.array(texts, dtype=TEXT), None, None).times.astype("M8[D]").tolist()
    except InputError:
        raise InputError(
            "the order of day and month in its dates is in doubt; write them as 2024-01-31"
        ) from None
    # Prices put a two-digit year in the past, but an announcement may be still to come.
    return [
        day.replace(day.year + 100) if day and day.year < 1970 and "19" not in text[:4] else day
        for day, text in zip(days, texts, strict=True)
    ]


def _timed(each: Announcement, text: str) -> Announcement:
    if is_null(text) or _NO_TIME.fullmatch(text):
        return each
    for words, at in _PARTS_OF_THE_DAY.items():
        if re.fullmatch(words, text):
            return replace(each, at=at, zone=None)
    clock = _CLOCK.fullmatch(text[:60])
    if not clock or int(clock[1]) > 23 or int(clock[2] or 0) > 59:
        raise ValueError(f"has {shown(text)} for a time; write 16:30, before open or after close")
    hour, minute, half, sign, hours, minutes, zone = clock.groups()
    at = time(int(hour) % 12 + 12 * (half == "p") if half else int(hour), int(minute or 0))
    if not sign:
        return replace(each, at=at, zone=_zone(zone) or each.zone)
    offset = int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0))
    in_utc = datetime.combine(each.day, at) - offset
    return replace(each, day=in_utc.date(), at=in_utc.time(), zone="UTC")


def _zone(text: str | None) -> str | None:
    if not text or is_null(text):
        return None
    if zone := _zones().get(_letters(text)):
        return zone
    raise ValueError(f"has the unknown time zone {shown(text)}; write one such as Europe/Berlin")


@cache
def _zones() -> dict[str, str]:
    """By whole name, city or abbreviation."""
    known = sorted(available_timezones())
    return {_letters(n): zone for zone in known for n in (zone, zone.rpartition("/")[2])} | _ZONES


def _letters(text: str) -> str:
    return re.sub(r"[\s_/()]", "", folded(text))
