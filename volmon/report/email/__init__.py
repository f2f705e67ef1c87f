"""One run's alerts as a message: its subject, its table and its body."""
