"""Walkthroughs of Gold as data: their format, their checker, and where a player stands in one."""
