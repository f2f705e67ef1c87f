"""Who has been told what, for as long as the store cannot record it."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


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

    def save(self) -> None:
        """In the first folder that takes them."""
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                for name in self._names:
                    (folder / name).touch()
                return

    def clear(self) -> None:
        self._names.clear()
        for path in self._files():
            with suppress(OSError):
                path.unlink()

    def _files(self) -> list[Path]:
        found: list[Path] = []
        for folder in self._folders:
            with suppress(OSError):
                found += folder.glob(f"{self._prefix}*")
        return found


def _digest(*words: str) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:16]
