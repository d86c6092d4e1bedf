"""From an observation to facts and options. Nothing here touches the emulator."""
