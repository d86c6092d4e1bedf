"""Films a run from its log: what to show, how it looks, and the file."""
