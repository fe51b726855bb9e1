"""The comparison of chosen sequences with a control, which `find` and `enrich` share."""
