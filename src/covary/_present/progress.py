"""The progress bar, under its old name."""

from covary._progress import progress_bar as progress_bar
