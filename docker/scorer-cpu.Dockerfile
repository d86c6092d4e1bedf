# The same for a machine with no GPU: ONNX Runtime for sprout, torch for other models, and the
# Triton that `tallgrass serve` would fetch.
# docker build -f docker/scorer-cpu.Dockerfile -t tallgrass-scorer-cpu .
FROM docker.io/library/python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/*
# Most of the image, so it has a layer that outlasts a change to the source.
COPY requirements.lock /source/
RUN python3 -m pip install --no-cache-dir --constraint /source/requirements.lock \
    --extra-index-url https://download.pytorch.org/whl/cpu torch
# Not a mount: podman 4.3 would reuse this layer after the source has changed.
COPY . /source
RUN python3 -m pip install --no-cache-dir --constraint /source/requirements.lock \
    '/source[cpu,otel]'
# Where NVIDIA's image has it.
RUN ln -s "$(XDG_CACHE_HOME=/opt python3 -c \
    'from tallgrass_server.triton.install import install; print(install())')" /opt/tritonserver
ENV PATH=/opt/tritonserver/bin:$PATH LD_LIBRARY_PATH=/usr/local/lib

RUN useradd --uid 10001 --home-dir /weights/home --no-create-home tallgrass \
    && install -d -o tallgrass /weights /models /data
USER 10001
ENV HOME=/weights/home HF_HOME=/weights/hub
EXPOSE 7070 7071 7072
ENTRYPOINT ["tallgrass"]
