# Bobcat 1.1 NVFP4 and Flash on one GPU, with Prometheus and Grafana. docs/deploy.md has the steps.
name: tallgrass

x-scorer: &scorer
  image: tallgrass-scorer
  pull_policy: never
  volumes:
    - weights:/weights
    - models:/models

x-gpu: &gpu
  resources:
    reservations:
      devices:
        - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  pull:
    <<: *scorer
    command:
      - pull
      - --triton-repository=/models
      - bobcat-flash-1.1-fp8
      - bobcat-1.1-nvfp4
    environment:
      HF_TOKEN: ${HF_TOKEN:-}

  triton:
    <<: *scorer
    entrypoint: [tritonserver]
    command:
      - --model-repository=/models
      - --model-control-mode=explicit
      - --load-model=*
      - --model-load-thread-count=1
      - --disable-auto-complete-config
      - --allow-http=false
      - --allow-metrics=false
    depends_on:
      pull: {condition: service_completed_successfully}
    deploy: *gpu
    shm_size: 8gb
    # Triton checks no key, so only the gateway can reach it.
    networks: [engine]
    restart: unless-stopped

  gateway:
    <<: *scorer
    build: {context: .., dockerfile: docker/scorer.Dockerfile}
    command:
      - serve
      - --host=0.0.0.0
      - --data-dir=/data
      - --triton=triton:8001
      - --triton-wait=1800
      - --cascade
      - bobcat-flash-1.1-fp8
      - bobcat-1.1-nvfp4
    environment:
      TALLGRASS_GPU_HOUR_PRICE: ${GPU_HOUR_PRICE:?set GPU_HOUR_PRICE in docker/.env}
    volumes:
      - weights:/weights
      - data:/data
    depends_on: [triton]
    networks: [default, engine]
    ports:
      - ${LISTEN:-127.0.0.1}:7070:7070
      - ${LISTEN:-127.0.0.1}:7071:7071
    stop_grace_period: 60s
    restart: unless-stopped

  gpu-exporter:
    image: nvcr.io/nvidia/k8s/dcgm-exporter:4.2.3-4.1.3-ubuntu22.04
    cap_add: [SYS_ADMIN]
    deploy: *gpu
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yaml:ro
      - ../k8s/monitoring/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
    secrets: [prometheus-key]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set GRAFANA_PASSWORD in docker/.env}
    volumes:
      - ../k8s/monitoring/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/tallgrass.yaml:ro
      - ../k8s/monitoring/grafana-provider.yaml:/etc/grafana/provisioning/dashboards/tallgrass.yaml:ro
      - ../k8s/monitoring/dashboards:/etc/grafana/tallgrass:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

networks:
  engine: {internal: true}

secrets:
  prometheus-key: {environment: PROMETHEUS_KEY}

volumes:
  weights:
  models:
  data:
  prometheus:
