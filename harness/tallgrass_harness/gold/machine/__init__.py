"""The running game: pressing its buttons, and knowing when it waits."""
