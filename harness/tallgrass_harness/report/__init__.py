"""Sums up run folders."""
