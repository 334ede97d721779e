"""`timer.py FILE COMMAND...` runs the command, and writes what it cost to the file.

A child's peak memory starts from its parent's, so the parent must be this small.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    start = time.perf_counter()
    code = subprocess.call(sys.argv[2:])
    seconds = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9
    Path(sys.argv[1]).write_text(json.dumps(cost))
    sys.exit(code)
