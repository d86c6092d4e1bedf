# The client with both games, and no model. A cartridge is mounted, never built in.
# docker build -f docker/client.Dockerfile -t tallgrass-client .
FROM docker.io/library/python:3.11-slim-bookworm

# Not a mount: podman 4.3 would reuse this layer after the source has changed.
COPY . /source
RUN python3 -m pip install --no-cache-dir --constraint /source/requirements.lock \
    '/source[gold,otel,showdown]'
# Node and the simulator, so that a game needs no network but its scorer.
ENV XDG_CACHE_HOME=/opt/cache
RUN python3 -c 'from tallgrass_harness.games.showdown.simulator.install import install; install()' \
    && rm -rf /root/.npm /opt/cache/pip

RUN useradd --uid 10001 --home-dir /tmp --no-create-home tallgrass \
    && install -d -o tallgrass /results
USER 10001
WORKDIR /results
ENTRYPOINT ["tallgrass"]
