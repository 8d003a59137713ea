"""Time the writing of a checkpoint against a plain write and fsync of the same bytes."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from harness import COMMAND, PROBLEMS, STOPPED, Figure, Timed, in_rounds, positive_count, print_figures, time_ratio


@dataclass
class Case:
    ranks: int
    directory: Path
    checkpoint: Timed = field(default_factory=Timed)
    plain: Timed = field(default_factory=Timed)


def take_one_step(ranks: int, *arguments: object) -> float:
    """Run until the first stop, and give the seconds that -log_view counts for checkpoints."""
    launcher = ["mpirun", "--quiet", "-n", ranks] if ranks > 1 else []
    words = [str(word) for word in (*launcher, COMMAND, *arguments, "-max_steps", 1, "-log_view")]
    process = subprocess.run(words, stdout=subprocess.PIPE, text=True)
    stage = re.search(r"Checkpoints: (\S+)", process.stdout)
    if process.returncode != STOPPED or not stage:
        sys.exit(f"hamjac did not stop with a checkpoint, but with status {process.returncode}")
    return float(stage[1])


def write_plainly(contents: bytes, path: Path) -> None:
    with path.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())


def measure(case: Case) -> int:
    """Add a time of each kind, and give the size of the checkpoint."""
    # The files of the last round are still being freed, which would slow whichever write comes first.
    os.sync()
    case.checkpoint.seconds.append(take_one_step(case.ranks, "resume", case.directory))
    contents = max(case.directory.glob("hamjac-checkpoint-*")).read_bytes()
    os.sync()
    with case.plain.clock():
        write_plainly(contents, case.directory / "plain")
    (case.directory / "plain").unlink()
    return len(contents)


def main() -> None:
    parser = argparse.ArgumentParser(prog="run/bench/checkpoint", description=__doc__)
    parser.add_argument("--points", type=positive_count, default=256, help="per axis of Air3D (default: 256)")
    parser.add_argument("--ranks", type=positive_count, nargs="+", default=[1, 2], help="(default: 1 2)")
    parser.add_argument("--repeats", type=positive_count, default=5, help="(default: 5)")
    parser.add_argument("--folder", type=Path, help="on the disk to measure (default: the temporary folder)")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        cases = [Case(ranks, Path(folder) / str(ranks)) for ranks in options.ranks]
        for case in cases:
            problem = [PROBLEMS / "air3d.yaml", "-points", options.points, "-o", Path(folder) / "result.h5"]
            take_one_step(case.ranks, "solve", *problem, "-checkpoint", case.directory)
        size = max(measure(case) for case in in_rounds(cases, options.repeats))

    print(f"Median seconds for {size / 1e6:.0f} MB")
    for case in cases:
        print(f"  {case.ranks} rank(s): checkpoint {case.checkpoint.median:.3f}, plain {case.plain.median:.3f}")
    ratios = {case.ranks: time_ratio(case.checkpoint, case.plain) for case in cases}
    print_figures([Figure(f"checkpoint / plain write, {ranks} rank(s)", "<= 2", ratios[ranks]) for ranks in ratios])


if __name__ == "__main__":
    main()
