"""Back-propagation for fovea-lab: prepared pictures in, ONNX out."""
