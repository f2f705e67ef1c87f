"""Output files: safe names, and writes that a reader never sees half done."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from volmon.errors import StorageError


def file_stem(symbol: str) -> str:
    """A file name for a symbol, different for different symbols even where case is ignored.

    >>> file_stem("MINE"), file_stem("^GSPC"), file_stem("../x")
    ('MINE', '_GSPC', 'x-d6b96a97')
    >>> file_stem("CON.DE").startswith("CON-DE-"), file_stem("CONN")
    (True, 'CONN')
    """
    is_reserved = re.match(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|$)", symbol)  # by Windows
    if re.fullmatch(r"\^?[A-Z0-9][A-Z0-9.-]{0,39}", symbol) and not is_reserved:
        return symbol.replace("^", "_")
    readable = re.sub(r"[^A-Za-z0-9]+", "-", symbol).strip("-")[:40] or "market"
    return f"{readable}-{hashlib.sha256(symbol.encode()).hexdigest()[:8]}"


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` whole or not at all. Raises StorageError."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(
            f"cannot write {path}: {error.strerror}; check the folder's space and permissions"
        ) from error


def remove_drafts(folder: Path) -> None:
    """Clear what killed writers left in `folder` and its subfolders, one level down."""
    with suppress(OSError):  # the next write says what is wrong with the folder
        for path in [*folder.glob(".*.tmp"), *folder.glob("*/.*.tmp")]:
            if re.fullmatch(r"\..+\.\d+\.tmp", path.name):
                path.unlink()
