# A scorer on this machine's loopback, with Prometheus and Grafana. docs/deploy.md has the steps.
# The profile gpu serves Bobcat 1.1 NVFP4 and Flash, and the profile cpu serves sprout.
name: tallgrass

# At a commit, since every `up` runs `pull` again. The defaults are revisions that `pull` refuses.
x-models:
  - &fast bobcat-flash-1.1-fp8@${FAST_REVISION:-set-FAST_REVISION-in-.env}
  - &strong bobcat-1.1-nvfp4@${STRONG_REVISION:-set-STRONG_REVISION-in-.env}

x-gpu-image: &gpu-image
  profiles: [gpu]
  image: tallgrass-scorer
  pull_policy: never
  # Process 1 would ignore SIGTERM while it starts or downloads.
  init: true
  volumes: [weights:/weights, models:/models]

x-cpu-image: &cpu-image
  <<: *gpu-image
  profiles: [cpu]
  image: tallgrass-scorer-cpu

x-gpu: &gpu
  resources:
    reservations:
      devices:
        - {driver: nvidia, count: 1, capabilities: [gpu]}

x-triton: &triton
  entrypoint:
    - tritonserver
    - --model-repository=/models
    - --model-control-mode=explicit
    - --model-load-thread-count=1
    - --disable-auto-complete-config
    - --allow-http=false
    - --allow-metrics=false
  shm_size: 8gb
  # Triton checks no key, so only the gateway can reach it.
  networks: [engine]
  restart: unless-stopped

x-gateway: &gateway
  environment:
    TALLGRASS_GPU_HOUR_PRICE: ${GPU_HOUR_PRICE:?set GPU_HOUR_PRICE in docker/.env}
    TALLGRASS_STOP_WHEN_IDLE: ${STOP_WHEN_IDLE:-}
    TALLGRASS_MAX_SPEND: ${MAX_SPEND:-}
    TALLGRASS_ON_STOP: ${ON_STOP:-}
    # Its ports are on loopback. Only compose.tls.yaml can open them, and it takes this away.
    TALLGRASS_TRUSTED_NETWORK: "1"
  volumes: [weights:/weights, data:/data]
  networks:
    default: {aliases: [scorer]}
    engine:
  ports: ["127.0.0.1:7070:7070", "127.0.0.1:7071:7071"]
  stop_grace_period: 60s
  # At a limit it exits 0, and must stay stopped.
  restart: on-failure

services:
  pull:
    <<: *gpu-image
    command: [pull, --triton-repository=/models, *fast, *strong]
    environment:
      HF_TOKEN: ${HF_TOKEN:-}

  triton:
    <<: [*triton, *gpu-image]
    # By name, since the volume also holds every model that was served before.
    command: [--load-model=bobcat-flash-1.1-fp8, --load-model=bobcat-1.1-nvfp4]
    # So that `up` replaces Triton when a revision changes.
    labels: {tallgrass.fast: *fast, tallgrass.strong: *strong}
    depends_on:
      pull: {condition: service_completed_successfully}
    deploy: *gpu

  gateway:
    <<: [*gateway, *gpu-image]
    build: {context: .., dockerfile: docker/scorer.Dockerfile}
    command:
      - serve
      - --host=0.0.0.0
      - --data-dir=/data
      - --triton=triton:8001
      - --triton-wait=1800
      - --cascade
      - *fast
      - *strong
    depends_on: [triton]

  gpu-exporter:
    profiles: [gpu]
    image: nvcr.io/nvidia/k8s/dcgm-exporter:4.2.3-4.1.3-ubuntu22.04
    cap_add: [SYS_ADMIN]
    deploy: *gpu
    restart: unless-stopped

  pull-cpu:
    <<: *cpu-image
    command: [pull, --triton-repository=/models, sprout]

  triton-cpu:
    <<: [*triton, *cpu-image]
    command: [--load-model=sprout]
    depends_on:
      pull-cpu: {condition: service_completed_successfully}

  gateway-cpu:
    <<: [*gateway, *cpu-image]
    build: {context: .., dockerfile: docker/scorer-cpu.Dockerfile}
    command:
      - serve
      - --host=0.0.0.0
      - --data-dir=/data
      - --triton=triton-cpu:8001
      - --triton-wait=1800
      - --model=sprout
    depends_on: [triton-cpu]

  prometheus:
    profiles: [gpu, cpu]
    image: docker.io/prom/prometheus:v3.5.0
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
    profiles: [gpu, cpu]
    image: docker.io/grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set GRAFANA_PASSWORD in docker/.env}
    volumes:
      - ../k8s/monitoring/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/tallgrass.yaml:ro
      - ../k8s/monitoring/grafana-provider.yaml:/etc/grafana/provisioning/dashboards/tallgrass.yaml:ro
      - ../k8s/monitoring/dashboards:/etc/grafana/tallgrass:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

  # For `docker compose run`.
  client:
    profiles: [client]
    image: tallgrass-client
    pull_policy: never
    init: true
    build: {context: .., dockerfile: docker/client.Dockerfile}
    environment:
      TALLGRASS_SCORER: grpc://scorer:7070
      TALLGRASS_API_KEY: ${TALLGRASS_API_KEY:-}
      TALLGRASS_TRUSTED_NETWORK: "1"
    volumes: [results:/results]

networks:
  engine: {internal: true}

secrets:
  prometheus-key: {environment: PROMETHEUS_KEY}

volumes:
  weights:
  models:
  data:
  prometheus:
  results:
