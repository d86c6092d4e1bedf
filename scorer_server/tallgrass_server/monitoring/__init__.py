"""Metrics, the request log and traces. Their names are public: docs/monitoring.md lists them."""
