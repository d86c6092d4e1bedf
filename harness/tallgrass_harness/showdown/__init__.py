"""Pokémon Showdown battles, on the official simulator or on a server."""
