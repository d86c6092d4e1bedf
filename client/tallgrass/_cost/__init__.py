"""What runs cost: the ledger's format, the statements made from it, and how they are shown."""
