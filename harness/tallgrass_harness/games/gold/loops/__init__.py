"""The loop rule, which acts when a situation recurs with no progress in between."""
