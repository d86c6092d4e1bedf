"""Both sides of NVIDIA Triton Inference Server: the model in it, and the gateway's hold on it."""
