"""Screens each file in a folder alone, and fails if one takes too much memory or gets no result.

Usage: memory.py FOVEA FOLDER MEGABYTES
"""

import os
import subprocess
import sys
from pathlib import Path

fovea, folder, most = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
faults = []
for file in sorted(folder.iterdir()):
    command = [fovea, "screen", "--second-opinion", file]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    result = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    megabytes, seconds = usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime
    print(f"{file.name:32}{megabytes:6.0f} MB{seconds:6.1f} s  {result.partition(': ')[2][:50]}")
    if megabytes > most or bool(status) != file.name.startswith("several"):
        faults.append(file.name)
sys.exit(f"failed: {', '.join(faults)}" if faults else 0)
