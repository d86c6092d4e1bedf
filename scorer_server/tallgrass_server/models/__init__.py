"""Finding models and their assets."""
