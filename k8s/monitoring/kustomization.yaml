apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - prometheus.yaml
  - grafana.yaml
configMapGenerator:
  - name: prometheus
    files: [prometheus.yaml=prometheus-config.yaml, rules.yaml]
  - name: grafana-datasource
    files: [tallgrass.yaml=grafana-datasource.yaml]
  - name: grafana-provider
    files: [tallgrass.yaml=grafana-provider.yaml]
  - name: grafana-dashboards
    files: [dashboards/cost.json, dashboards/scorer.json]
