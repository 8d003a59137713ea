"""Time everything.

  machine   this CPU's limits, and the yardsticks: an empty PETSc program, and compiling a 300-line kernel
  compile   cold and warm set-up of every bundled problem
  untuned   untuned and hard problems, small and large, through the command and the C interface
  commands  each step of a job, as a whole process, on a small and a large result

Any other part is the script of that name in this folder, which runs beside its peers.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from harness import BENCH, positive_count
from machine import measure_machine
from untuned import time_untuned
from workflow import time_commands, time_compiling

OWN_PARTS = ["machine", "compile", "untuned", "commands"]
SCRIPTS = sorted(path.name for path in BENCH.iterdir() if path.is_file() and not path.suffix and path.name != "all")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="run/bench/all", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--part", action="append", choices=OWN_PARTS + SCRIPTS, help="may be repeated (default: all)")
    parser.add_argument("--repeats", type=positive_count, default=3, help="of the four parts above (default: 3)")
    arguments = parser.parse_args()
    timers = dict(zip(OWN_PARTS, [measure_machine, time_compiling, time_untuned, time_commands], strict=True))
    for part in arguments.part or OWN_PARTS + SCRIPTS:
        print(f"\n== {part}", flush=True)
        if part in timers:
            with tempfile.TemporaryDirectory() as folder:
                timers[part](Path(folder), arguments.repeats)
        else:
            subprocess.run([os.fspath(BENCH / part)], check=True)


if __name__ == "__main__":
    main()
