"""Pokémon Gold on PyBoy. docs/architecture.md shows how the parts fit."""
