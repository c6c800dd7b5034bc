"""The peers, each loaded as a function from RGB bytes to the network's maps.

As a program, times one of them and prints what the `time_network` example does. Each runtime is
imported only when it is used, so that a process pays for no other.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Maps = NDArray[np.float32]
# Converts an image to the runtime's input, and returns the function that runs the network on it.
Runtime = Callable[[Pixels], Callable[[], Maps]]

MEAN, STD = 128, 64


def channels_first(pixels: Pixels) -> NDArray[np.float32]:
    return np.ascontiguousarray((pixels.transpose(2, 0, 1).astype(np.float32) - MEAN) / STD)


def litert(folder: Path, threads: int) -> Runtime:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(folder / "litert.tflite"), num_threads=threads)
    interpreter.allocate_tensors()
    source, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    scale, zero = source["quantization"]
    table = np.round((np.arange(256) - MEAN) / STD / scale + zero).clip(-128, 127).astype(np.int8)

    def run() -> Maps:
        interpreter.invoke()
        return np.transpose(interpreter.get_tensor(result["index"])[0], (2, 0, 1))

    def feed(pixels: Pixels) -> Callable[[], Maps]:
        interpreter.set_tensor(source["index"], table.take(pixels)[None])
        return run

    return feed


def onnxruntime(path: Path, threads: int) -> Runtime:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    session = ort.InferenceSession(path, options, ["CPUExecutionProvider"])

    def feed(pixels: Pixels) -> Callable[[], Maps]:
        inputs = {"image": channels_first(pixels)[None]}
        return lambda: session.run(None, inputs)[0][0]

    return feed


def ncnn(folder: Path, threads: int) -> Runtime:
    import ncnn as library

    net = library.Net()
    net.opt.num_threads = threads
    if net.load_param(str(folder / "ncnn.param")) or net.load_model(str(folder / "ncnn.bin")):
        raise RuntimeError("ncnn cannot load the network")

    def run(image: NDArray[np.float32]) -> Maps:
        with net.create_extractor() as extractor:
            extractor.input("image", library.Mat(image).clone())
            return np.array(extractor.extract(net.output_names()[0])[1])

    def feed(pixels: Pixels) -> Callable[[], Maps]:
        image = channels_first(pixels)
        return lambda: run(image)

    return feed


PEERS: dict[str, Callable[[Path, int], Runtime]] = {
    "litert": litert,
    "onnxruntime-u8": lambda folder, threads: onnxruntime(folder / "onnxruntime.u8.onnx", threads),
    "onnxruntime-s8": lambda folder, threads: onnxruntime(folder / "onnxruntime.s8.onnx", threads),
    "ncnn": ncnn,
}


def size_of(folder: Path) -> int:
    return int(folder.name.rpartition("-")[2])


def main() -> None:
    peer, folder, threads, runs = sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:5])
    shape = (size_of(folder), size_of(folder), 3)
    run = PEERS[peer](folder, threads)(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        run()
        times.append((time.perf_counter() - start) * 1e3)
    print(f"best\t{min(times):.4f}\nmedian\t{sorted(times)[runs // 2]:.4f}")


if __name__ == "__main__":
    main()
