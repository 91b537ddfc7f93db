"""What changes columns before a test: controls, the order of the rows, and lags."""
