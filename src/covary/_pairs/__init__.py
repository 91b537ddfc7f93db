"""Every pair of columns: counting, the tests, strength and shape."""
