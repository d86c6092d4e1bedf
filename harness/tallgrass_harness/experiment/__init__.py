"""Plays two variants from the same saves. report/ compares them."""
