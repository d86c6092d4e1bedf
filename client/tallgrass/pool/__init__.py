"""Spreads runs over several scorers that host the same models, and moves them when one fails."""
