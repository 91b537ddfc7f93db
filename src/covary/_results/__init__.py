"""The frozen result classes."""
