"""Calls and puts: their prices, their implied volatility, and what they do to a book's risk."""
