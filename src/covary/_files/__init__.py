"""Files in, typed Polars frames out; and results written safely."""
