"""Showing results. Nothing here computes a statistic."""
