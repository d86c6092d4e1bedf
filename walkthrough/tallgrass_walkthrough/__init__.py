"""The place for walkthrough chapters. It holds none: Gold is played without advice."""
