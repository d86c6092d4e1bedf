"""Who may use the scorer: API keys, their rate limits, and TLS."""
