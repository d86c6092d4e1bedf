"""What Prometheus is told. Names and labels are public: docs/monitoring.md lists them."""
