"""What the last run found, with a fingerprint of all that it rested on. Any doubt voids it.

`status` shows it without importing NumPy or pandas, so nothing here may.
"""

import json
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Self, TypedDict

import yaml

import volmon
from volmon.errors import StorageError
from volmon.fingerprint import content_of, digest, stamp
from volmon.output import write_atomically
from volmon.report.terminal import Cells
from volmon.store.database import DATABASE_NAME

_PLACE = "cache/last-run"
_LARGEST_CONFIG = 100_000  # bytes: one that is larger is not parsed twice


class Shown(TypedDict):
    """What `status` prints."""

    cells: Cells
    last_run: str
    last_good_run: str
    lines: list[str]
    needs_attention: bool


@dataclass(frozen=True)
class Memo:
    asked: str  # the code, the config and `--as-of`
    files: dict[str, str | None]  # those that the config and its positions name, and the store
    output_dir: str
    pages: str
    span: list[float]  # the timestamps between which the clock changes nothing
    status: Shown
    settings: str | None  # of a run that another would only repeat, if no source has news
    unsent: list[str]  # what that run would say of the alerts that it keeps back

    @classmethod
    def recall(
        cls, state_dir: Path, origin: tuple[Path, bytes], now: datetime, as_of: date | None
    ) -> Self | None:
        """The last run's, if all of it still holds. `origin` is the config's."""
        with suppress(OSError, ValueError):
            seal, _, body = (state_dir / _PLACE).read_text("ascii").partition("\n")
            fields = json.loads(body) if seal == digest(body) else {}
            if fields.get("asked") == asked(origin, as_of):
                memo = cls(**fields)
                if (
                    memo.span[0] <= now.timestamp() < memo.span[1]
                    and memo.pages == pages_in(Path(memo.output_dir))
                    and memo.files == contents(map(Path, memo.files))
                    and str(state_dir / DATABASE_NAME) in memo.files
                ):
                    return memo
        return None

    def save(self, state_dir: Path) -> None:
        """For the store as it is now, so its lock must be held."""
        files = self.files | contents([state_dir / DATABASE_NAME])
        body = json.dumps(vars(replace(self, files=files)))
        with suppress(StorageError):  # the next run does the work instead
            if all(files.values()):
                write_atomically(state_dir / _PLACE, f"{digest(body)}\n{body}")


def recall_status(config: Path, now: datetime, as_of: date | None) -> Shown | None:
    """Only the config that a memo was made from can match it, so a wrong guess does no harm."""
    with suppress(OSError, yaml.YAMLError, AttributeError, TypeError, ValueError, RuntimeError):
        if config.is_file() and config.stat().st_size <= _LARGEST_CONFIG:
            path, content = config.absolute(), config.read_bytes()
            folder = Path(yaml.load(content, yaml.BaseLoader).get("state_dir") or "state")
            memo = Memo.recall(path.parent / folder.expanduser(), (path, content), now, as_of)
            return memo.status if memo else None
    return None


def asked(origin: tuple[Path, bytes], as_of: date | None) -> str:
    """Installing or removing any package changes the folder that holds them all."""
    own = (path for path in Path(volmon.__file__).parent.rglob("*.*") if path.suffix != ".pyc")
    code = [stamp(path) for path in (*sorted(own), Path(sysconfig.get_path("purelib")))]
    return digest((volmon.__version__, code, origin, as_of))


def contents(paths: Iterable[Path]) -> dict[str, str | None]:
    return {str(path): content_of(path) for path in paths}


def pages_in(folder: Path) -> str:
    paths = sorted([*folder.glob("*"), *folder.glob("*/*")])
    return digest([(path, stamp(path)) for path in paths if not path.is_dir()])
