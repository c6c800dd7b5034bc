"""From a blank card to a camp day with accidents, then an upgrade and a removal.

Usage: camp_day.py BLANK DEB ARCHIVE WORK JPEG..., as cross/boot calls it.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from board import Board, wait_for

CHECKOUT = Path(__file__).parents[2]
# One retina under two patients would be a question, so each has an eye of their own.
PATIENTS = 4
# Long enough that a read or write can be caught in the middle.
PHOTOGRAPH_BYTES = 4_000_000
FOVEA = "setpriv --reuid fovea --regid fovea --init-groups fovea"
CONSOLE_GREY = (0xAA, 0xAA, 0xAA)
STICK = "/media/fovea/stick"


def passed(what: str) -> None:
    print(f"ok: {what}", flush=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tool(*words: object) -> None:
    subprocess.run([str(word) for word in words], check=True, stdout=subprocess.DEVNULL)


def make_fat_drive(folder: Path) -> None:
    image = folder.with_suffix(".img")
    tool("truncate", "--size", "201M", image)
    subprocess.run(["sfdisk", "--quiet", image], input=b"start=1M, type=c", check=True)
    tool("mformat", "-i", f"{image}@@1M", "-F", "-T", 400_000, "-v", "CAMERA", "::")
    tool("mcopy", "-i", f"{image}@@1M", "-s", *folder.iterdir(), "::")


def make_drives(work: Path, blank: Path, packages: list[Path], eyes: list[Path]) -> None:
    for number in range(2 * PATIENTS):
        # One name is not ASCII, which a FAT drive garbles unless it is mounted as UTF-8.
        name = f"IM{number:04}EY.JPG" if number else "IM0000 œil.JPG"
        path = work / f"camera/DCIM/P{number // 2 + 1:04}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        comment = b"\xff\xfe\xff\xff" + bytes([number]) * 0xFFFD
        jpeg = eyes[number // 2].read_bytes()
        path.write_bytes(jpeg[:2] + comment * (PHOTOGRAPH_BYTES // len(comment)) + jpeg[2:])
    make_fat_drive(work / "camera")

    (work / "setup").mkdir()
    for file in [*packages, CHECKOUT / "models/screening.fovea"]:
        shutil.copy(file, work / "setup")
    make_fat_drive(work / "setup")

    tool("truncate", "--size", "200M", work / "stick.img")
    tool("mkfs.exfat", "--volume-label", "FOVEA", work / "stick.img")
    tool("qemu-img", "create", "-fqcow2", "-Fraw", "-b", blank / "card.img", work / "card.qcow2")


def until(board: Board, test: str) -> None:
    board.run(f"until {test}; do sleep 1; done")


def captures(board: Board) -> list[dict[str, Any]]:
    lines = board.run(f"{FOVEA} export --format jsonl").splitlines()
    return [json.loads(line) for line in lines]


def check_intact(board: Board, heard: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Every result that was sent is stored, with its patient and the camera's own bytes."""
    stored = captures(board)
    by_number = {str(capture["record"]["photo"]): capture for capture in stored}
    for line in heard:
        assert line["word"] != "UNASSIGNED", line
        if line["word"] == "RESULT":
            capture = by_number[line["photo"]]
            assert line["decision"] == capture["decision"], (line, capture)
            assert line["visit"] == str(capture["record"]["visit"]), (line, capture)
    for capture in stored:
        assert capture["decision"] != "error", capture
        study, name = capture["file"].split("/")[-2:]
        assert capture["record"]["visit"] == int(study[1:]), capture
        kept = board.run(f"sha256sum /var/lib/fovea/{capture['record']['photograph']}")
        assert kept.split()[0] == sha256(board.work / "camera/DCIM" / study / name), capture
    assert len({capture["file"].rsplit("/", 1)[1] for capture in stored}) == len(stored)
    return stored


def install(board: Board) -> None:
    board.plug("setup")
    until(board, "test -e /dev/sda1")
    board.run("mount --mkdir -t vfat -o ro /dev/sda1 /mnt && cp /mnt/* /root && umount /mnt")
    board.pull("setup")
    # As Raspberry Pi OS has it.
    volatile = "/usr/lib/systemd/journald.conf.d/40-rpi-volatile-storage.conf"
    board.run(f"mkdir -p $(dirname {volatile})")
    board.run(f"printf '[Journal]\\nStorage=volatile\\n' >{volatile}")
    assert "starts at the next boot" in board.run("dpkg --install /root/*.deb")
    board.run("sync")
    passed("the .deb installs with no network")


def keep_the_time(board: Board) -> None:
    """QEMU has only rtc0, so the test makes it disagree with the system as an added clock does."""
    agrees = "test $(($(cat /sys/class/rtc/rtc0/since_epoch) - $(date +%s))) -lt 600"
    step = "systemctl restart fovea-clock@rtc0.service"
    board.run(f"date --set '1 hour ago' && {step} && {agrees}")
    passed("a real-time clock sets a system that is behind it")


def pull_the_camera(board: Board) -> None:
    board.expect("HELLO")
    board.run("systemctl is-active fovea && ! systemctl is-active getty@tty1")
    board.run("udevadm info /dev/rtc0 | grep -q SYSTEMD_WANTS=fovea-clock@rtc0")
    passed("the station starts at boot")
    board.plug("camera")
    board.expect("RESULT")
    board.interrupt("camera", "rd_bytes", PHOTOGRAPH_BYTES // 4)
    board.pull("camera")
    board.expect("FAULT", fault="camera_lost")
    until(board, "! grep -q /media/fovea /proc/mounts")

    def is_all_warning() -> bool:
        """Fails on a half-drawn screen, and on the console's grey letters."""
        pixels = board.screenshot("camera-lost")
        red, green, blue = pixels[0]
        is_whole = pixels.count(pixels[0]) > len(pixels) / 2 and CONSOLE_GREY not in pixels
        return blue > red > green and is_whole

    wait_for("CAMERA LOST on the display", is_all_warning, pause=2)
    stored = check_intact(board, board.heard)
    passed(f"a camera pulled mid-read raises a fault and gives no result; {len(stored)} stored")


def cut_mid_write(board: Board) -> None:
    board.plug("camera")
    board.expect("RESULT")
    board.interrupt("card", "wr_bytes", PHOTOGRAPH_BYTES // 4)
    board.cut_power()


def finish_the_day(board: Board, heard: list[dict[str, str]]) -> None:
    board.plug("camera")
    board.expect("RESULT", photo=str(2 * PATIENTS))

    def shows_a_retina() -> bool:
        pixels = board.screenshot("result")
        return len({pixel for pixel in pixels if pixel[0] > pixel[1] > pixel[2]}) > 300

    wait_for("the photograph on the display", shows_a_retina, pause=2)
    assert len(check_intact(board, heard + board.heard)) == 2 * PATIENTS
    passed(f"all {2 * PATIENTS} photographs are stored once, each with its patient, and displayed")
    peak = board.run("grep VmHWM /proc/$(systemctl show -P MainPID fovea)/status").split()[1]
    passed(f"the station's memory peaked at {int(peak) // 1024} MiB")


def type_at_the_board(board: Board) -> None:
    board.press("f1")
    board.expect("PATIENT", visit=str(PATIENTS + 1))
    before = len(board.heard)
    for console, keys in [("2", ["p", "ret", "f1"]), ("1", ["caps_lock", "q", "7", "ret"])]:
        board.press("alt", f"f{console}")
        until(board, f"grep -q tty{console} /sys/class/tty/tty0/active")
        for key in keys:
            board.press(key)
        board.run("sleep 3")
    board.expect("PATIENT", patient="Q7")
    seated = [line for line in board.heard[before:] if line["word"] == "PATIENT"]
    assert all(line["patient"] == "Q7" for line in seated), seated
    passed("NEXT and a typed ID seat a patient, and Alt+F1 and keys on another console do not")


def read_the_journal(board: Board) -> None:
    entries = "journalctl --unit fovea --output export"
    boots = board.run(f"{entries} 2>/dev/null | grep -a ^_BOOT_ID= | sort -u | wc -l")
    assert int(boots) > 1, boots
    passed("the station's log outlasts a power cut")


def use_the_stick(board: Board) -> None:
    board.plug("stick")
    until(board, f"mountpoint -q {STICK}")
    for task in ["EXPORT", "BACKUP"]:
        board.uart.send(task)
        board.expect("STICK", state="safe_to_pull")
        board.run(f"! grep -q {STICK} /proc/mounts")
    board.pull("stick")
    until(board, "! systemctl list-units --state active 'fovea-stick@*' | grep -q service")
    board.plug("stick")
    until(board, f"mountpoint -q {STICK}")
    restored = board.run(f"{FOVEA} restore {STICK}/*/backup --data /tmp/restored")
    assert restored.endswith(f": {2 * PATIENTS}"), restored
    assert board.run(f"cat {STICK}/*/day-0001/*.jsonl | wc -l") == str(2 * PATIENTS)
    passed("an exFAT stick is unmounted at SAFE TO PULL, and holds the export and the backup")


def install_a_pack(board: Board) -> None:
    board.run(f"head -c 1000000 /root/screening.fovea >{STICK}/new.fovea")
    assert "corrupt" in board.run(f"{FOVEA} install-model", status=1)
    board.run(f"test ! -e /var/lib/fovea/model.fovea && cp /root/screening.fovea {STICK}/new.fovea")
    board.run(f"{FOVEA} install-model && cmp /root/screening.fovea /var/lib/fovea/model.fovea")
    passed("a cut pack on the stick is refused, and a whole one installed")
    report = board.run(f"{FOVEA} doctor")
    print(report)
    assert "/var/lib/fovea/model.fovea" in report
    assert all(line.startswith("ok ") for line in report.splitlines())
    passed("fovea doctor finds nothing wrong")


def hang(board: Board) -> None:
    board.run("kill -STOP $(systemctl show -P MainPID fovea)")
    board.expect("HELLO")
    board.run("journalctl --unit fovea | grep -q 'Watchdog timeout'")
    passed("the watchdog restarts a station that hangs")


def upgrade_and_remove(board: Board) -> None:
    before = captures(board)
    board.run("sed -i 's/^##camp/camp/' /etc/fovea/fovea.toml && dpkg --install /root/*.deb")
    board.expect("HELLO", camp="north-district")
    assert captures(board) == before
    passed("an upgrade restarts the station, and keeps its records and settings")
    board.run("dpkg --purge fovea && test ! -e /usr/bin/fovea && ! systemctl is-active fovea")
    board.run("ls /run/log/journal/*/system.journal")
    passed("without the package, the journal is in memory again")
    board.run("cd /root && tar -xf fovea-*.tar.gz && fovea-*/install")
    board.run("systemctl is-enabled fovea && systemctl start fovea")
    board.expect("HELLO", camp="-")
    assert captures(board) == before
    passed("a purge keeps the records, and the archive's station takes them up")


def main() -> None:
    blank, deb, archive, work, *eyes = (Path(argument).resolve() for argument in sys.argv[1:])
    make_drives(work, blank, [deb, archive], eyes)
    camera = sha256(work / "camera.img")

    with Board(blank, work) as board:
        install(board)
        keep_the_time(board)
    with Board(blank, work) as board:
        pull_the_camera(board)
        cut_mid_write(board)
    heard = board.heard
    with Board(blank, work) as board:
        stored = check_intact(board, heard)
        assert len(stored) == sum(line["word"] == "RESULT" for line in heard), "it came too late"
        passed(f"a power cut mid-write leaves every shown result intact; {len(stored)} stored")
        board.plug("camera")
        board.expect("RESULT")
    heard += board.heard
    with Board(blank, work) as board:
        stored = check_intact(board, heard)
        passed(f"so does a cut at the moment that a result is shown; {len(stored)} stored")
        finish_the_day(board, heard)
        type_at_the_board(board)
        read_the_journal(board)
        use_the_stick(board)
        install_a_pack(board)
        hang(board)
        upgrade_and_remove(board)
    assert sha256(work / "camera.img") == camera
    passed("nothing was ever written to the camera")


if __name__ == "__main__":
    main()
