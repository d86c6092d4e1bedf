"""From the running game's memory to an observation."""
