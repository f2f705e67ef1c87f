"""A backtest's findings in plain sentences, losses and doubts included."""
