"""Battles against people, on a Showdown server."""
