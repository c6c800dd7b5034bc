"""Estimates the cycles of the aarch64 multiply loops with llvm-mca, beside each core's peak."""

import argparse
import re
import subprocess
from collections.abc import Iterator

# For each core, the instruction that multiplies bytes fastest.
CORES = {"cortex-a53": "smlal", "cortex-a72": "smlal", "cortex-a76": "sdot"}
PRODUCTS = {"smull": 8, "smull2": 8, "smlal": 8, "smlal2": 8, "sdot": 16}
INDEPENDENT = {
    "smlal": [f"smlal v{n}.8h, v30.8b, v31.8b" for n in range(24)],
    "sdot": [f"sdot v{n}.4s, v30.16b, v31.4b[0]" for n in range(24)],
}
ITERATIONS = 200
BRANCH = re.compile(r"(?:b|b\.\w+|cbn?z|tbn?z)\s.*?\b([0-9a-f]+) <.*")


def output(command: list[str], text: str | None = None) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def innermost_loops(disassembly: str) -> Iterator[list[str]]:
    """Each run of instructions that ends in a branch to its start and holds no other loop."""
    for function in disassembly.split("\n\n"):
        lines = re.findall(r"^ *([0-9a-f]+):\t(.*)$", function, re.MULTILINE)
        place = {address: index for index, (address, _) in enumerate(lines)}
        spans = [
            (place[branch[1]], index)
            for index, (_, text) in enumerate(lines)
            if (branch := BRANCH.match(text)) and place.get(branch[1], index) < index
        ]
        for start, end in spans:
            if not any(start <= a and b <= end and (a, b) != (start, end) for a, b in spans):
                body = [text for _, text in lines[start : end + 1]]
                yield [re.sub(r"\b[0-9a-f]+ <.*", ".", text) for text in body]


def products(loop: list[str]) -> int:
    return sum(PRODUCTS.get(line.split()[0], 0) for line in loop if re.search(r"\.(8|16)b", line))


def kind(loop: list[str]) -> str | None:
    """The name of a main loop, from the instructions that only it has."""
    names = [line.split()[0] for line in loop]
    if names.count("sdot") == 32 and names.count("ldr") <= 4:
        return "convolution, dot product"
    if names.count("sadalp") == 12:
        return "convolution, ARMv8.0"
    stride = {3 * 9 * 16: 1, 2 * 9 * 16: 2}.get(products(loop))
    return f"depthwise 3x3, stride {stride}" if stride and "sqrdmulh" in names else None


def cycles_per_product(mca: str, core: str, loop: list[str]) -> float:
    command = [mca, "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    total = re.search(r"Total Cycles:\s+(\d+)", output(command, "\n".join(loop)))
    assert total, "llvm-mca printed no total"
    return int(total[1]) / ITERATIONS / products(loop)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="libfovea_int8.rlib, built for aarch64 in release")
    parser.add_argument("--mca", default="llvm-mca", help="version 19 or later knows the A76")
    args = parser.parse_args()

    objdump = ["aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", args.library]
    # Each loop is compiled several times; the longest copy is the one reported.
    loops = {kind(loop): loop for loop in sorted(innermost_loops(output(objdump)), key=len)}
    print("| core | loop | instructions | cycles a product | at peak | share of peak |")
    print("| --- | --- | --- | --- | --- | --- |")
    for core, fastest in CORES.items():
        peak = cycles_per_product(args.mca, core, INDEPENDENT[fastest])
        unused = "ARMv8.0" if fastest == "sdot" else "dot product"
        for name in sorted(name for name in loops if name and unused not in name):
            cycles = cycles_per_product(args.mca, core, loops[name])
            figures = f"{len(loops[name])} | {cycles:.3f} | {peak:.3f} | {peak / cycles:.0%}"
            print(f"| {core} | {name} | {figures} |")


if __name__ == "__main__":
    main()
