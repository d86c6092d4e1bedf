"""The live page of `tallgrass dashboard`. Its figures are those of tallgrass.cost."""
