"""What a watched portfolio held, what was issued for it, and how each day turned out."""
