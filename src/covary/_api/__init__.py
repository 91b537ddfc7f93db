"""The public functions and their argument checks."""
