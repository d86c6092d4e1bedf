"""Pokémon Showdown battles, on the official simulator or on a server."""

from tallgrass.system.install import Extra

SHOWDOWN_EXTRA = Extra("showdown", "poke_env platformdirs python_socks websockets")
