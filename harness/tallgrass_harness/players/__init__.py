"""Scorers that need no model. Like a model, each sees only the request."""
