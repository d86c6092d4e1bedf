"""The ONNX Runtime engine: the Llamas that `tallgrass distil` makes, on a CPU and with no torch."""
