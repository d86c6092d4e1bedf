"""What options do. Each action checks its own result."""
