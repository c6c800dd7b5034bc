//! Turns a float ONNX network into an int8 graph.
