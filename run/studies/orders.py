"""Study the cylinder, the three-body problem and the ball at -order 5, 3 and 1, and check the orders that they show.

Each study leaves its tables and its figure in a folder of its own under build/studies.
"""

import argparse
import sys
from pathlib import Path

from harness import PROBLEMS, TOP, Summary, positive_count, summarise

LEAST_ORDER = {5: 4.5, 3: 2.7, 1: 0.9}

# The problem file and the options of each study.
STUDIES = {
    "cylinder": ("cylinder", "-points 33,32 -levels 5"),
    "threebody": ("threebody_stream", "-points 17 -levels 5"),
    "ball": ("ball", "-points 17 -levels 4"),
}


def converge(name: str, order: int, ranks: int, folder: Path) -> Summary:
    problem, options = STUDIES[name]
    words = "converge", PROBLEMS / f"{problem}.yaml", "-order", order, *options.split(), "-o", folder
    return summarise(folder / "summary.json", *words, ranks=ranks)


def get_least_order(rows: list[Summary]) -> float:
    """Over all unknowns and norms, between the last two levels that show one."""
    last_rows = {row["field"]: row for row in rows if row["order_linf"] is not None and not row["note"]}
    if last_rows.keys() != {row["field"] for row in rows}:
        return float("nan")
    orders = [row[f"order_{norm}"] for row in last_rows.values() for norm in ("l1", "l2", "linf")]
    return float(min(order for order in orders if order is not None))


def main() -> None:
    parser = argparse.ArgumentParser(prog="run/studies/orders", description=__doc__)
    parser.add_argument("--ranks", type=positive_count, default=2, help="(default: 2)")
    options = parser.parse_args()

    print("problem   -order  least  between levels  against characteristics")
    has_missed = False
    for name in STUDIES:
        for order, least in LEAST_ORDER.items():
            summary = converge(name, order, options.ranks, TOP / "build" / "studies" / f"{name}_order{order}")
            between, traced = get_least_order(summary["rows"]), get_least_order(summary["characteristics"])
            is_met = between >= least and traced >= least
            has_missed |= not is_met
            print(f"{name:9} {order:6} {least:6} {between:15.2f} {traced:24.2f}{'' if is_met else '  MISSED'}")
    print(f"The tables and the figures are in {TOP / 'build' / 'studies'}.")
    sys.exit(has_missed)


if __name__ == "__main__":
    main()
