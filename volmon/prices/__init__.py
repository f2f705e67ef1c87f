"""Daily bars, their checks, and the ledger that keeps them."""
