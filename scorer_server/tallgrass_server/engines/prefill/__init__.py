"""What the ONNX and torch engines share: the queue, the prefix cache and the plan of each pass."""
