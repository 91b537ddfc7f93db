"""Choosing features, and the columns that repeat each other or give a target away."""
