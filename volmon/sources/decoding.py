"""Bytes into text."""

import re

from charset_normalizer import from_bytes

from volmon.errors import InputError

# A table of digits has too few letters to tell one legacy code page from another.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# Bytes that Windows-1252 lacks, and what Western words lack: ð, ý, þ or three accents running.
_FOREIGN_TEXT = re.compile(rb"[\x81\x8d\x8f\x90\x9d\xf0\xfd\xfe]|[\x80-\xff]{3}")


def decode(data: bytes, encoding: str | None = None) -> str:
    """Text without its byte-order mark; by default, Unicode or Windows-1252. Raises InputError."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(f"it is not {encoding} text; correct the encoding") from None
    # The default threshold takes rows of digits and punctuation for a wrong decoding.
    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError("it is not text in a known encoding; save it as UTF-8")
    return str(match)


def is_in_another_code_page(data: bytes) -> bool:
    """Whether text is in neither Unicode nor Windows-1252. It does not tell which it is in."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return b"\0" not in data and _FOREIGN_TEXT.search(data) is not None
    return False
