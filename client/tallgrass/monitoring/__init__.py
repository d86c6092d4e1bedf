"""What joins Tallgrass to OpenTelemetry, Prometheus and Grafana. docs/monitoring.md has the use."""
