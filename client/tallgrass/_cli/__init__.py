"""The `tallgrass` command."""
