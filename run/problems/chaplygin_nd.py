#!/usr/bin/env python3
"""Print the problem file of Chaplygin's ball in n dimensions, compressed to SO(n).

Usage: run/problems/chaplygin_nd.py 4 > problems/chaplygin_4d.yaml
"""

import argparse
from itertools import combinations

Plane = tuple[int, int]  # (i, j) with i < j stands for the rotation e_i e_j^T - e_j e_i^T, in fixed axes.

HEADER = """\
# Chaplygin's ball in {n} dimensions rolls on the hyperplane normal to the last axis. The coordinates are the entries of
# its attitude a, whose columns are the body's axes, and v_wij is its angular velocity in fixed axes: da/dt = w a. The
# rotations move a within SO({n}), so they generate {rank} of its {entries} directions.
# With asymmetry=0 the ball is homogeneous.
#
# Written by run/problems/chaplygin_nd.py {n}. It has no grid, and serves check and trace.
#
# Run: hamjac check problems/chaplygin_{n}d.yaml
#      hamjac check problems/chaplygin_{n}d.yaml -set asymmetry=0,corrected=1
#
# Look for: after the truncation each spin is a momentum map (Theorem 4.1 of Hochgerner and Garcia-Naranjo). The form
# of the homogeneous ball is closed on their level sets only with corrected=1, which adds the rest of Cartan's 3-form.
description: Chaplygin's ball in {n} dimensions, for check and trace.
parameters: {{m: 1, R: 1, inertia: 0.4, asymmetry: 0.1, corrected: 0}}"""


def name(plane: Plane) -> str:
    return f"w{plane[0]}{plane[1]}"


def bracket(first: Plane, second: Plane) -> tuple[int, Plane] | None:
    """The sign and the plane of the bracket of two vector fields, which is minus the commutator of their matrices."""
    for (i, j), first_sign in ((first, 1), (first[::-1], -1)):
        for (k, m), second_sign in ((second, 1), (second[::-1], -1)):
            if j == k and i != m:
                return -first_sign * second_sign * (1 if i < m else -1), (min(i, m), max(i, m))
    return None


def axis_velocity(n: int, i: int, k: int) -> str:
    """Entry (i, k) of w a."""
    terms = [f"+ v_w{i}{j}*a{j}{k}" if i < j else f"- v_w{j}{i}*a{j}{k}" for j in range(1, n + 1) if j != i]
    return " ".join(terms).removeprefix("+ ").replace("- ", "-", 1 if i > 1 else 0)


def problem(n: int) -> list[str]:
    axes = range(1, n + 1)
    planes = list(combinations(axes, 2))
    brackets = [(a, b, *result) for a, b in combinations(planes, 2) if (result := bracket(a, b))]
    lines = [HEADER.format(n=n, rank=len(planes), entries=n * n), "definitions:"]
    lines += [f"  speed{k}: " + " + ".join(f"({axis_velocity(n, i, k)})^2" for i in axes) for k in axes[:-1]]
    lines += ["coordinates: [" + ", ".join(f"a{i}{k}" for i in axes for k in axes) + "]", "system:", "  frame:"]
    for i, j in planes:
        lines.append(f"    w{i}{j}: {{" + ", ".join(f"a{i}{k}: a{j}{k}, a{j}{k}: -a{i}{k}" for k in axes) + "}")
    lines += [f"    u{i}: {{}}" for i in axes[:-1]]
    lines += ["  brackets:"] + [f"    {name(a)}, {name(b)}: {{{name(c)}: {sign}}}" for a, b, sign, c in brackets]
    lines += [
        "  lagrangian: inertia*(" + " + ".join(f"v_{name(plane)}^2" for plane in planes) + ")/2",
        "    + asymmetry*(" + " + ".join(f"{k}*speed{k}" for k in axes[:-1]) + ")/2",
        "    + m*(" + " + ".join(f"v_u{i}^2" for i in axes[:-1]) + ")/2",
        "  constraints:",
    ]
    lines += [f"    v_u{i}: R*v_w{i}{n}" for i in axes[:-1]] + ["gauge:"]
    for a, b, sign, c in brackets:
        if c > b:
            factor = "" if n in a + b else "corrected*"
            lines.append(f"  {name(a)}, {name(b)}, {name(c)}: {'-' if sign < 0 else ''}{factor}m*R^2")
    return [*lines, "conserved:", "  energy: H", *(f"  spin{i}{j}: p_w{i}{j}" for i, j in planes if j < n)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("n", type=int, choices=range(3, 6), help="the dimension; a problem has 32 coordinates at most")
    print("\n".join(problem(parser.parse_args().n)))


if __name__ == "__main__":
    main()
