"""From an observation to the facts and options of a decision."""
