"""The Grafana dashboards. `make dashboards` writes them to k8s/monitoring/dashboards."""
