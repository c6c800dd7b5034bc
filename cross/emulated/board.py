"""A 512 MB Cortex-A53 under QEMU, with USB, a framebuffer and a UART, and no network."""

import binascii
import contextlib
import json
import queue
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Seconds. Emulation on a busy host is slow, and a run that passes never waits this long.
PATIENCE = 900
# The consoles and cursor are as docs/installation.md sets them, plus one for the log.
KERNEL_OPTIONS = (
    "console=ttyS0 console=tty3 vt.global_cursor_default=0 video=640x480 panic=-1 quiet"
    " systemd.default_timeout_start_sec=900 systemd.mask=serial-getty@ttyS0.service"
) + "".join(f" systemd.mask=getty@tty{unused}.service" for unused in range(3, 7))


def wait_for(what: str, is_so: Callable[[], object], pause: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(pause)


class Channel:
    """Lines to and from one of the emulator's devices."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        wait_for(f"QEMU's {path.name}", lambda: self.socket.connect_ex(str(path)) == 0)
        self.patience = PATIENCE
        self.lines: queue.Queue[bytes] = queue.Queue()
        # QEMU stands still while a UART's socket is full, so each is read all the time.
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        with contextlib.suppress(ConnectionError):
            for line in self.socket.makefile("rb"):
                self.lines.put(line)
        self.lines.put(b"")

    def send(self, line: str) -> None:
        self.socket.sendall(f"{line}\n".encode())

    def receive(self) -> str:
        line = self.lines.get(timeout=self.patience)
        if not line.endswith(b"\n"):
            self.lines.put(b"")
            raise EOFError("the board is off")
        return line.decode(errors="replace").rstrip("\r\n")


class Board:
    """One run of the board, from power-on to the cut that ends its `with` block."""

    def __init__(self, blank: Path, work: Path) -> None:
        self.work = work
        # Every line from the station: its word under "word", and its fields.
        self.heard: list[dict[str, str]] = []
        self.sockets = tempfile.TemporaryDirectory()
        sockets = Path(self.sockets.name)
        options = [
            ("-machine", "virt"),
            ("-cpu", "cortex-a53"),
            ("-m", "512M"),
            ("-nic", "none"),
            ("-display", "none"),
            ("-kernel", blank / "kernel"),
            ("-initrd", blank / "initramfs"),
            ("-append", KERNEL_OPTIONS),
            ("-drive", f"id=card,if=none,format=qcow2,file={work}/card.qcow2"),
            ("-device", "virtio-blk-pci,drive=card,id=card-slot,request-merging=off"),
            ("-device", "bochs-display,romfile="),
            ("-device", "qemu-xhci"),
            ("-device", "usb-kbd"),
            ("-chardev", f"file,id=log,path={work}/kernel.log,append=on"),
            ("-device", "pci-serial,chardev=log"),
            ("-device", "virtio-serial-pci"),
            ("-device", "virtserialport,chardev=shell,name=shell"),
            ("-serial", "chardev:uart"),
            ("-mon", "monitor,mode=control"),
        ]
        for name in ["monitor", "uart", "shell"]:
            listener = f"socket,id={name},path={sockets / name},server=on,wait=off"
            options.append(("-chardev", listener))
        words = [str(word) for option in options for word in option]
        self.qemu = subprocess.Popen(["qemu-system-aarch64", "-no-reboot", *words])

    def __enter__(self) -> "Board":
        try:
            self.monitor, self.uart, self.shell = (
                Channel(Path(self.sockets.name, name)) for name in ["monitor", "uart", "shell"]
            )
            self.command("qmp_capabilities")
            while self.shell.receive() != "ready":
                pass
        except BaseException:
            self.cut_power()
            raise
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error not in (None, KeyboardInterrupt) and self.qemu.poll() is None:
                self.shell.patience = 60
                print(*self.heard[-10:], self.run("journalctl --lines 60"), sep="\n")
        finally:
            self.cut_power()
            self.sockets.cleanup()

    def cut_power(self) -> None:
        """Loses the guest's memory, and notes whatever had already left its UART."""
        self.qemu.kill()
        self.qemu.wait()
        try:
            while hasattr(self, "uart"):
                self.listen()
        except EOFError:
            pass

    def command(self, name: str, arguments: dict[str, object] | None = None) -> Any:  # noqa: ANN401
        """Asks QEMU itself, in its machine protocol."""
        self.monitor.send(json.dumps({"execute": name, "arguments": arguments or {}}))
        while "return" not in (reply := json.loads(self.monitor.receive())):
            assert "error" not in reply, reply
        return reply["return"]

    def run(self, script: str, status: int = 0) -> str:
        """The output of a root shell's command, which must end with this status."""
        self.shell.send(f"({script}) </dev/null; printf '\\nstatus=%d\\n' $?")
        output = []
        while not (line := self.shell.receive()).startswith("status="):
            output.append(line)
        text = "\n".join(output).strip()
        assert line == f"status={status}", f"{script}: {line}\n{text}"
        return text

    def listen(self) -> dict[str, str]:
        line = self.uart.receive()
        with (self.work / "serial.log").open("a") as log:
            print(line, file=log)
        body, checksum = line.removeprefix("$").rsplit("*", 1)
        assert int(checksum, 16) == binascii.crc_hqx(body.encode(), 0), line
        _, word, *fields = body.split(" ")
        self.heard.append({"word": word} | dict(field.split("=") for field in fields))
        return self.heard[-1]

    def expect(self, word: str, **fields: str) -> dict[str, str]:
        """Skips to the station's next line with this word and these fields."""
        while not (line := self.listen()).items() >= ({"word": word} | fields).items():
            pass
        return line

    def plug(self, drive: str) -> None:
        """Connects `drive`.img over USB. It can be written to, as a real one can."""
        # A new node each time, since QEMU lets go of the last one only some time after a pull.
        node = f"{drive}-{time.monotonic_ns()}"
        file = {"driver": "file", "filename": f"{self.work}/{drive}.img", "locking": "off"}
        self.command("blockdev-add", {"driver": "raw", "node-name": node, "file": file})
        self.command("device_add", {"driver": "usb-storage", "id": f"{drive}-slot", "drive": node})

    def pull(self, drive: str) -> None:
        self.command("device_del", {"id": f"{drive}-slot"})
        wait_for(f"the {drive} to go", lambda: not self.slots(drive))

    def slots(self, drive: str) -> list[dict[str, Any]]:
        slots = self.command("query-blockstats")
        return [slot for slot in slots if f"/{drive}-slot/" in slot.get("qdev", "")]

    def interrupt(self, drive: str, counter: str, after_bytes: int) -> None:
        """Slows a drive, and returns when this many more `rd_bytes` or `wr_bytes` have passed."""
        [slot] = self.slots(drive)
        limits = dict.fromkeys(["bps_rd", "bps_wr", "iops", "iops_rd", "iops_wr"], 0)
        self.command("block_set_io_throttle", {"id": slot["qdev"], "bps": 250_000} | limits)
        goal = slot["stats"][counter] + after_bytes
        wait_for(f"the {drive}'s {counter}", lambda: self.slots(drive)[0]["stats"][counter] >= goal)

    def press(self, *together: str) -> None:
        self.command("send-key", {"keys": [{"type": "qcode", "data": key} for key in together]})
        time.sleep(1)

    def screenshot(self, name: str) -> list[tuple[int, ...]]:
        """Saves the framebuffer as `name`.png, and gives its pixels."""
        for kind, path in [("png", f"{self.work}/{name}"), ("ppm", f"{self.sockets.name}/screen")]:
            self.command("screendump", {"filename": f"{path}.{kind}", "format": kind})
        levels = Path(self.sockets.name, "screen.ppm").read_bytes().split(b"\n", 3)[3]
        return list(zip(levels[::3], levels[1::3], levels[2::3], strict=True))
