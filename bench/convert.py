"""Makes int8 copies of one ONNX network for the peers, with each peer's own quantizer.

ncnn's quantizer is not in its wheel, so its file is written here in the form that it would give.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from numpy.typing import NDArray
from onnxruntime import quantization

Floats = NDArray[np.float32]


@dataclass
class Layer:
    kind: str
    inputs: list[str]
    output: str
    constants: list[Floats]
    attributes: dict[str, Any]

    @property
    def geometry(self) -> tuple[int, int, int]:
        """The size, stride and padding of a square window."""
        size, stride, pads = (self.attributes[key] for key in ("kernel_shape", "strides", "pads"))
        return size[0], stride[0], pads[0]


class Graph:
    """The layers of a MobileNetV2 or a DenseNet, without those that change nothing."""

    def __init__(self, model: onnx.ModelProto) -> None:
        constants = {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}
        same: dict[str, str] = {}
        self.layers: list[Layer] = []
        for node in model.graph.node:
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            names = [same.get(name, name) for name in node.input]
            if node.op_type == "Constant":
                constants[node.output[0]] = onnx.numpy_helper.to_array(attributes["value"])
            elif node.op_type in ("Identity", "Concat") and len(names) == 1:
                same[node.output[0]] = names[0]
            else:
                inputs = [name for name in names if name not in constants]
                values = [constants[name] for name in names if name in constants]
                self.layers.append(Layer(node.op_type, inputs, node.output[0], values, attributes))

    def evaluate(self, image: tf.Tensor) -> dict[str, tf.Tensor]:
        """Every tensor, channels last, in TensorFlow."""
        tensors = {"image": image}
        for layer in self.layers:
            tensors[layer.output] = in_tensorflow(layer, [tensors[name] for name in layer.inputs])
        return tensors

    def readers(self, tensor: str) -> list[Layer]:
        return [layer for layer in self.layers for name in layer.inputs if name == tensor]


def in_tensorflow(layer: Layer, inputs: list[tf.Tensor]) -> tf.Tensor:
    x = inputs[0]
    if "kernel_shape" in layer.attributes:
        size, stride, pad = layer.geometry
        # SAME shifts a strided window by a pixel, but spares LiteRT a separate padding layer.
        padding = "SAME" if pad else "VALID"
    match layer.kind:
        case "Conv":
            weights, *bias = layer.constants
            if layer.attributes["group"] == 1:
                x = tf.nn.conv2d(x, weights.transpose(2, 3, 1, 0), stride, padding)
            else:
                strides = [1, stride, stride, 1]
                x = tf.nn.depthwise_conv2d(x, weights.transpose(2, 3, 0, 1), strides, padding)
            return x + bias[0] if bias else x
        case "BatchNormalization":
            gain, shift, mean, variance = layer.constants
            scale = gain / np.sqrt(variance + layer.attributes["epsilon"])
            return x * scale + (shift - mean * scale)
        case "Relu":
            return tf.nn.relu(x)
        case "Clip":
            return tf.nn.relu6(x)
        case "Add":
            return x + inputs[1]
        case "Concat":
            return tf.concat(inputs, 3)
        case "MaxPool":
            return tf.nn.max_pool2d(x, size, stride, padding)
        case "AveragePool":
            return tf.nn.avg_pool2d(x, size, stride, padding)
    raise ValueError(f"no conversion for {layer.kind}")


def to_litert(graph: Graph, inputs: list[Floats], path: Path) -> None:
    function = tf.function(lambda image: graph.evaluate(image)[graph.layers[-1].output])
    concrete = function.get_concrete_function(tf.TensorSpec(inputs[0].shape))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([image] for image in inputs)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.int8
    path.write_bytes(converter.convert())


def to_onnxruntime(source: Path, inputs: list[Floats], path: Path) -> None:
    """Writes one file with unsigned and one with signed activations; CPUs differ on the best."""

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def __init__(self) -> None:
            self.feeds = iter({"image": image.transpose(0, 3, 1, 2)} for image in inputs)

        def get_next(self) -> dict[str, Floats] | None:
            return next(self.feeds, None)

    prepared = path.with_name("prepared.onnx")
    quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
    for suffix, kind in (
        ("u8", quantization.QuantType.QUInt8),
        ("s8", quantization.QuantType.QInt8),
    ):
        target = path.with_suffix(f".{suffix}.onnx")
        quantization.quantize_static(
            prepared, target, Reader(), per_channel=True, activation_type=kind
        )


def to_ncnn(graph: Graph, inputs: list[Floats], path: Path) -> None:
    tensors = graph.evaluate(tf.constant(np.concatenate(inputs)))
    scales = {name: 127 / max(float(np.abs(t).max()), 1e-6) for name, t in tensors.items()}
    lines: list[str] = []
    unread: dict[str, list[str]] = {}
    weights = bytearray()

    def emit(kind: str, reads: list[str], output: str, parameters: str) -> None:
        blobs = [unread[name].pop() for name in reads]
        lines.append(
            " ".join([kind, f"l{len(lines)}", str(len(blobs)), "1", *blobs, output, parameters])
        )
        # Each ncnn blob has one reader, so a shared tensor is split.
        count = len(graph.readers(output))
        unread[output] = [f"{output}:{copy}" for copy in range(count)] if count > 1 else [output]
        if count > 1:
            lines.append(
                " ".join(["Split", f"l{len(lines)}", "1", str(count), output, *unread[output]])
            )

    emit("Input", [], "image", "")
    for layer, output in fuse_activations(graph):
        if layer.kind == "Conv":
            kind, parameters, data = ncnn_convolution(graph, layer, output, scales)
        else:
            kind, parameters = ncnn_layer(layer)
            order = (0, 2, 3, 1) if layer.kind == "BatchNormalization" else ()
            data = b"".join(layer.constants[index].tobytes() for index in order)
        emit(kind, layer.inputs, output, parameters)
        weights += data
    blobs = sum(int(line.split()[3]) for line in lines)
    path.write_text("\n".join(["7767517", f"{len(lines)} {blobs}", *lines, ""]))
    path.with_suffix(".bin").write_bytes(weights)


def fuse_activations(graph: Graph) -> Iterator[tuple[Layer, str]]:
    """Each layer and its output, which for a convolution is that of its activation."""
    fused = set()
    for layer in graph.layers:
        readers = graph.readers(layer.output)
        if layer.kind == "Conv" and [reader.kind for reader in readers] in (["Relu"], ["Clip"]):
            fused.add(readers[0].output)
            yield layer, readers[0].output
        elif layer.output not in fused:
            yield layer, layer.output


def ncnn_layer(layer: Layer) -> tuple[str, str]:
    if layer.kind.endswith("Pool"):
        size, stride, pad = layer.geometry
        return "Pooling", f"0={int(layer.kind == 'AveragePool')} 1={size} 2={stride} 3={pad} 5=1"
    if layer.kind == "BatchNormalization":
        return "BatchNorm", f"0={len(layer.constants[0])} 1={layer.attributes['epsilon']:e}"
    return {"Relu": "ReLU", "Add": "BinaryOp", "Concat": "Concat"}[layer.kind], "0=0"


def ncnn_convolution(
    graph: Graph, layer: Layer, output: str, scales: dict[str, float]
) -> tuple[str, str, bytes]:
    weights, *bias = layer.constants
    rows = weights.reshape(len(weights), -1)
    row_scales = 127 / np.maximum(np.abs(rows).max(axis=1), 1e-6)
    (size, stride, pad), groups = layer.geometry, layer.attributes["group"]
    # Between two convolutions the tensor stays in int8.
    stays_int8 = [reader.kind for reader in graph.readers(output)] == ["Conv"]
    scale_term = (2 if groups == 1 else 1) + 100 * stays_int8
    parameters = f"0={len(rows)} 1={size} 3={stride} 4={pad} 5={len(bias)} 6={rows.size}"
    parameters += f" 7={groups} 8={scale_term}"
    if output != layer.output:
        clips = graph.readers(layer.output)[0].kind == "Clip"
        parameters += " 9=3 -23310=2,0.0,6.0" if clips else " 9=1"
    int8_tag = (0x000D4B38).to_bytes(4, "little")
    quantized = np.round(rows * row_scales[:, None]).astype(np.int8).tobytes()
    floats = [*bias, row_scales, [scales[layer.inputs[0]]], [scales[output]] * stays_int8]
    data = (
        int8_tag
        + quantized
        + bytes(-rows.size % 4)
        + np.concatenate(floats).astype("<f4").tobytes()
    )
    return "Convolution" if groups == 1 else "ConvolutionDepthWise", parameters, data
