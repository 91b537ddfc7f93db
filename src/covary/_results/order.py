"""What a result says where the order of the rows changes its verdict."""

_LEVEL = 0.05


def order_note(as_rows: float, as_series: float | None) -> str | None:
    if as_series is None or (as_rows <= _LEVEL) == (as_series <= _LEVEL):
        return None
    rows, series = f"if the rows were independent (p = {as_rows:.2g})", f"(p = {as_series:.2g})"
    if as_rows <= _LEVEL:
        return (
            f"Dependent {rows}, but not as series {series}: both sides remember their past, "
            "which fakes a link."
        )
    return (
        f"Not dependent {rows}, but dependent as series {series}: their changes from row to row "
        "go together."
    )
