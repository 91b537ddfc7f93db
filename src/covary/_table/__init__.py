"""Frames, arrays and files in; typed and coded columns out."""
