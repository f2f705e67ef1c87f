"""What is held, and what it could lose."""
