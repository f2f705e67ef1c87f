"""Stored prices: revisions that are only ever added, and what is held back from them."""
