"""When a digest is sent."""

import re
from datetime import time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import PlainValidator

from volmon.settings import ANY_CASE, Settings

Frequency = Literal["weekly", "daily", "off"]


def _local_time(typed: object) -> time:
    parts = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d) +(\S+)", str(typed).strip())
    try:
        if parts:
            zone = ZoneInfo("UTC" if parts[3].upper() == "UTC" else parts[3])
            return time(int(parts[1]), int(parts[2]), tzinfo=zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    raise ValueError(f"must be a time and its zone, such as 07:00 Europe/London; got {typed!r}")


class DigestSettings(Settings):
    digest: Annotated[Frequency, ANY_CASE] | None = None  # unset: weekly for `schedule` alone
    # After New York's bar is due, and before Europe starts work.
    digest_at: Annotated[time, PlainValidator(_local_time)] = time(5, tzinfo=ZoneInfo("UTC"))

    @property
    def frequency(self) -> Frequency:
        return self.digest or ("weekly" if "digest_at" in self.model_fields_set else "off")
