apiVersion: 1
providers:
  - name: Tallgrass
    folder: Tallgrass
    type: file
    options: {path: /etc/grafana/tallgrass}
