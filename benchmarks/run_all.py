"""Every speed benchmark, one after another. Run it on a quiet machine.

The statistical studies, judge.py and recovery.py, are run on their own.
"""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = ("engine", "exact", "peers", "scale", "items", "fit", "networks")

if __name__ == "__main__":
    for name in BENCHMARKS:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
