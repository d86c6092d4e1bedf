"""Scoring a file of requests: its reader, the calls made several at once, and the output."""
