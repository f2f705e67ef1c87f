"""When two spellings are one symbol. Whatever compares or looks up symbols or names asks here."""

from collections import UserDict
from typing import TypeVar

Value = TypeVar("Value")


def key_of(symbol: str) -> str:
    """The same for every spelling. It is also how Yahoo and the reference tables spell it."""
    return symbol.upper()


def is_same(symbol: str, other: str) -> bool:
    return key_of(symbol) == key_of(other)


class BySymbol(UserDict[str, Value]):
    """A dict that answers to any spelling.

    >>> BySymbol({"vod.l": 1}).get("VOD.L")
    1
    """

    def __getitem__(self, symbol: str) -> Value:
        return self.data[key_of(symbol)]

    def __setitem__(self, symbol: str, value: Value) -> None:
        self.data[key_of(symbol)] = value

    def __contains__(self, symbol: object) -> bool:
        return isinstance(symbol, str) and key_of(symbol) in self.data
