"""Stubs generated from proto/tallgrass/v1/scorer.proto by `make stubs`."""
