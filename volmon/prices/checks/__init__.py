"""Which bars to believe. `check` runs every rule."""
