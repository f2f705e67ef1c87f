"""Positions from a table as people save it: a CSV file, a workbook or a DataFrame."""

from volmon.sources.positions.listing import Listing, frame_positions, holds_a_book, read_positions

__all__ = ["Listing", "frame_positions", "holds_a_book", "read_positions"]
