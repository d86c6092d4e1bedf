"""Plays games through a scorer. Its commands and run folders are public; its modules are not."""
