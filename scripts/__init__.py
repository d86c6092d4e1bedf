"""Programs for working on Tallgrass."""
