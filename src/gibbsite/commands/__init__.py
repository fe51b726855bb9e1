"""`find`, `align` and `enrich` as functions, whose results can write their reports."""
