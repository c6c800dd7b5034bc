"""Screens each file in a folder under a cap on memory, and fails if one gets no result.

The cap leaves out the program's own pages, which the kernel can drop. The printed peak has them.

Usage: memory.py FOVEA FOLDER MEGABYTES
"""

import os
import resource
import subprocess
import sys
from pathlib import Path

fovea, folder, most = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
resource.setrlimit(resource.RLIMIT_DATA, (int(most * 1e6),) * 2)
faults = []
for file in sorted(folder.iterdir()):
    command = [fovea, "screen", "--second-opinion", "--threads", "4", file]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    result = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    megabytes, seconds = usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime
    print(f"{file.name:32}{megabytes:6.0f} MB{seconds:6.1f} s  {result.partition(': ')[2][:50]}")
    if not ("several pictures" in result if file.name.startswith("several") else status == 0):
        faults.append(file.name)
sys.exit(f"failed: {', '.join(faults)}" if faults else 0)
