"""`tallgrass eval`: how good a scorer's answers are, alone or beside another's."""
