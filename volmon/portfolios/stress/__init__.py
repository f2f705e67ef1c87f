"""Today's positions through past crises and chosen moves."""
