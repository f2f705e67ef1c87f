"""What is known of a market without its prices: its identity, calendar and currency."""
