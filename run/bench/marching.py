"""Find travel times on [-1, 1]^d with a fast-marching code, save them, and print a summary as JSON.

Usage: marching.py scikit-fmm|eikonalfm ORDER MEDIUM.h5 I,J,... RESULT.h5

The dataset c of the medium holds the speed at each node, and 0 in walls. I,J,... is the node of the source.
At second order eikonalfm factors the source's singularity out, which scikit-fmm does not offer.
"""

import json
import sys
import time
from collections.abc import Callable

import eikonalfm  # type: ignore[import-not-found]
import h5py  # type: ignore[import-untyped]
import numpy as np
import skfmm  # type: ignore[import-not-found]
from numpy.typing import NDArray

Values = NDArray[np.float64]


def prepare_scikit_fmm(speed: Values, source: tuple[int, ...], spacing: float, order: int) -> Callable[[], Values]:
    front = np.ones_like(speed)
    front[source] = 0
    masked = np.ma.MaskedArray(front, speed == 0) if (speed == 0).any() else front
    return lambda: np.ma.filled(skfmm.travel_time(masked, speed, dx=spacing, order=order), np.inf)


def prepare_eikonalfm(speed: Values, source: tuple[int, ...], spacing: float, order: int) -> Callable[[], Values]:
    spacings = (spacing,) * speed.ndim
    speed = np.maximum(speed, 1e-12)  # It has no walls.
    if order == 1:
        return lambda: eikonalfm.fast_marching(speed, source, spacings, order)
    distance = eikonalfm.distance(speed.shape, spacings, source, indexing="ij")
    return lambda: distance * eikonalfm.factored_fast_marching(speed, source, spacings, order)


def main() -> None:
    name, order, medium, source, result = sys.argv[1:]
    with h5py.File(medium) as file:
        speed = file["c"][()]
    prepare = {"scikit-fmm": prepare_scikit_fmm, "eikonalfm": prepare_eikonalfm}[name]
    march = prepare(speed, tuple(int(index) for index in source.split(",")), 2 / (len(speed) - 1), int(order))
    began = time.perf_counter()
    times = march()
    print(json.dumps({"solve_seconds": time.perf_counter() - began}))
    with h5py.File(result, "w") as file:
        file["S"] = times


if __name__ == "__main__":
    main()
