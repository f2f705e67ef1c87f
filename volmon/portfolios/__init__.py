"""Positions together: their risk, where it comes from, and their track record."""
