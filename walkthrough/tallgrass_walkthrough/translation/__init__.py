"""One walkthrough for every cartridge: its names by number, and its sentences in each language."""
