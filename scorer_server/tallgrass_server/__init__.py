"""The scorer. Its commands, proto and metrics are public; its Python modules are not."""
