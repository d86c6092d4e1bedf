# Triton with vLLM, and the gateway. One image serves both containers.
# docker build -f docker/scorer.Dockerfile -t tallgrass-scorer .
FROM nvcr.io/nvidia/tritonserver:26.10-vllm-python-py3

# Not the gpu extra: NVIDIA's own build of vLLM 0.31 is here already.
RUN --mount=source=.,target=/source \
    python3 -m pip install --no-cache-dir '/source[server]'

# A new Docker volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --home-dir /weights/home --no-create-home tallgrass \
    && install -d -o tallgrass /weights /models /data
USER 10001
ENV HOME=/weights/home HF_HOME=/weights/hub
EXPOSE 7070 7071 7072
ENTRYPOINT ["tallgrass"]
