"""What a position is worth, and what it could lose on one series' forecast."""
