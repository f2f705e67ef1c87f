"""Who has been told what, and what was held, for as long as the store cannot record it."""

import ast
import hashlib
import zlib
from base64 import b32decode, b32encode
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

Row = tuple[object, ...]  # a table's name, and then its cells

_PART = 200  # characters, as a file's name may have 255


class Receipts:
    """Kept in memory, and for the next process as empty files, which a full disk often allows."""

    def __init__(self, state_dir: Path, other_folders: Sequence[Path]) -> None:
        self._folders = [state_dir, *other_folders]
        self._prefix = f".told-{_digest(str(state_dir.absolute()))}-"
        self._names = {path.name for path in self._files()}

    def has(self, *subject: str) -> bool:
        return self._prefix + _digest(*subject) in self._names

    def add(self, *subject: str) -> None:
        self._names.add(self._prefix + _digest(*subject))

    def keep(self, rows: Sequence[Row]) -> None:
        """Rows that no later run could work out again. They are spelt out in the files' names."""
        if rows:
            number = len(self._kept())
            spelt = b32encode(zlib.compress(repr(list(rows)).encode())).decode()
            for at in range(0, len(spelt), _PART):
                self._names.add(f"{self._prefix}{number:06}-{at:09}-{spelt[at : at + _PART]}")

    def rows(self) -> list[Row]:
        """Oldest first."""
        rows = []
        for spelt in self._kept():
            with suppress(ValueError, zlib.error):  # the disk took only some of its parts
                rows += ast.literal_eval(zlib.decompress(b32decode(spelt)).decode())
        return rows

    def save(self) -> None:
        """In the first folder that takes them. Receipts go first, as they are few and short."""
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                for name in sorted(self._names, key=lambda name: (len(name) > 64, name)):
                    (folder / name).touch()
                return

    def clear(self) -> None:
        self._names.clear()
        for path in self._files():
            with suppress(OSError):
                path.unlink()

    def _kept(self) -> list[str]:
        spelt: dict[str, str] = defaultdict(str)
        for name in sorted(self._names):
            number, *place_and_part = name.removeprefix(self._prefix).split("-")
            if place_and_part:
                spelt[number] += place_and_part[-1]
        return list(spelt.values())

    def _files(self) -> list[Path]:
        found: list[Path] = []
        for folder in self._folders:
            with suppress(OSError):
                found += folder.glob(f"{self._prefix}*")
        return found


def _digest(*words: str) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:16]
