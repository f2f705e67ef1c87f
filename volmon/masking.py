"""Hiding secrets in a server's reply, which may repeat one escaped, encoded or cut short."""

import html
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import groupby
from urllib.parse import unquote

_TELLING_LENGTH = 6  # any part of a secret that is this long is hidden
_MOST_LAYERS = 4  # such as a URL, inside JSON, inside a web page
_ESCAPE_OR_CHARACTER = re.compile(
    r"%[c-f][0-9a-f](?:%[89ab][0-9a-f])+|%[0-9a-f]{2}|&#?\w{1,20};"
    r"|\\(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[\W_])|.",
    re.IGNORECASE | re.DOTALL,
)


def masked(text: str, secrets: Iterable[str]) -> str:
    r"""The text with *** wherever it spells one of the secrets, or a telling part of one.

    >>> masked(r"bad key a\/b&amp;c%3Dd, or a%252Fb%26c=", ["a/b&c=d"])
    'bad key ***, or ***'
    """
    forms = {_folded(form) for secret in secrets if secret for form in _forms(secret)}
    size, hidden = _TELLING_LENGTH, set[int]()
    parts = {form[at : at + size] for form in forms for at in range(len(form) - size + 1)}
    short = [rf"(?<![^\W_]){re.escape(form)}(?![^\W_])" for form in forms if len(form) < size]
    for layer, starts in _layers(text):
        plain = _folded(layer)
        spans = [(at, at + size) for at in range(len(plain)) if plain[at : at + size] in parts]
        spans += [found.span() for pattern in short for found in re.finditer(pattern, plain)]
        hidden.update(at for start, end in spans for at in range(starts[start], starts[end]))
    runs = groupby(range(len(text)), hidden.__contains__)
    return "".join("***" if is_hidden else "".join(text[i] for i in run) for is_hidden, run in runs)


def _forms(secret: str) -> Iterator[str]:
    # What looks like an escape in a secret is undone along with the real ones around it.
    yield from (layer for layer, _ in _layers(secret))
    for skipped in range(3):  # base64 spells it in three ways, according to what comes before
        if len(encoded := b64encode(secret.encode(errors="replace")[skipped:])) > _TELLING_LENGTH:
            yield encoded.decode()


def _layers(text: str) -> Iterator[tuple[str, list[int]]]:
    """The text as each layer of escapes is undone, and where its characters began at first."""
    starts = list(range(len(text) + 1))
    for _ in range(1 + _MOST_LAYERS):
        yield text, starts
        pieces = [
            (character, starts[piece.start() + at])
            for piece in _ESCAPE_OR_CHARACTER.finditer(text)
            for at, character in enumerate(_unescaped(piece[0]))
        ]
        if len(pieces) == len(text):
            return
        text, starts = "".join(c for c, _ in pieces), [*(start for _, start in pieces), starts[-1]]


def _unescaped(piece: str) -> str:
    if piece.startswith("\\"):
        return chr(int(piece[2:], 16)) if piece[2:] else piece[-1]
    return unquote(piece) if piece.startswith("%") else html.unescape(piece)


def _folded(text: str) -> str:
    """In one case and of the same length. A query writes a space as +."""
    return "".join(character.lower()[0] for character in text).replace("+", " ")
