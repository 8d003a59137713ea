"""Solve a game's problem file with hj_reachability, save the final values, and print a summary as JSON.

Usage: peer.py PROBLEM.yaml N1,N2,... HORIZON RESULT.h5

The box, the parameters and the initial values come from the file. The dynamics are stated below as that library wants
them, and must give the file's Hamiltonian. Faces are extrapolated linearly, as hamjac's are where paths enter.
"""

import functools
import json
import math
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import hj_reachability as hj  # type: ignore[import-not-found]
import jax  # type: ignore[import-not-found]
import jax.numpy as jnp  # type: ignore[import-not-found]
import numpy as np
import yaml  # type: ignore[import-untyped]

CORES = 2
FUNCTIONS = {
    "pi": np.pi,
    "abs": np.abs,
    "cos": np.cos,
    "sin": np.sin,
    "hypot": lambda *sides: functools.reduce(np.hypot, sides),
}


def box(*limits: float) -> Any:
    return hj.sets.Box(-jnp.array(limits, float), jnp.array(limits, float))


class Air4d(hj.ControlAndDisturbanceAffineDynamics):  # type: ignore[misc]
    def __init__(self, speed: float, acceleration: float) -> None:
        self.speed = speed
        super().__init__("max", "min", box(1, acceleration), box(1))

    def open_loop_dynamics(self, state: Any, time: Any) -> Any:
        _, _, psi, u = state
        return jnp.array([self.speed * jnp.cos(psi) - u, self.speed * jnp.sin(psi), 0, 0])

    def control_jacobian(self, state: Any, time: Any) -> Any:
        x, y, _, _ = state
        return jnp.array([[y, 0], [-x, 0], [-1, 0], [0, 1]])

    def disturbance_jacobian(self, state: Any, time: Any) -> Any:
        return jnp.eye(4, 1, -2)


class Rockets6d(hj.ControlAndDisturbanceAffineDynamics):  # type: ignore[misc]
    def __init__(self, engine: float, thruster: float) -> None:
        ball = hj.sets.Ball(jnp.zeros(3), jnp.array(engine, float))
        super().__init__("max", "min", ball, box(thruster, thruster, thruster))

    def open_loop_dynamics(self, state: Any, time: Any) -> Any:
        return jnp.concatenate([state[3:], jnp.zeros(3)])

    def control_jacobian(self, state: Any, time: Any) -> Any:
        return jnp.eye(6, 3, -3)

    def disturbance_jacobian(self, state: Any, time: Any) -> Any:
        return -jnp.eye(6, 3, -3)


def create_dynamics(game: str, parameters: dict[str, float]) -> Any:
    match game:
        case "air3d":
            return hj.systems.Air3d(parameters["speed"], parameters["speed"])
        case "air4d":
            return Air4d(parameters["speed"], parameters["acceleration"])
        case "rockets6d":
            return Rockets6d(parameters["engine"], parameters["thruster"])
    sys.exit(f"peer.py has no dynamics for the game {game}.")


def evaluate(formula: object, problem: dict[str, Any], **variables: Any) -> Any:
    """The games' formulas are Python expressions as they stand."""
    return eval(str(formula), {"__builtins__": {}}, FUNCTIONS | problem["parameters"] | variables)


def create_grid(problem: dict[str, Any], points: tuple[int, ...]) -> Any:
    axes = problem["coordinates"].values()
    ranges = np.array([[evaluate(end, problem) for end in axis["range"]] for axis in axes], float)
    conditions = hj.boundary_conditions
    faces = tuple(conditions.periodic if axis.get("periodic") else conditions.extrapolate for axis in axes)
    return hj.Grid.from_lattice_parameters_and_boundary_conditions(hj.sets.Box(*ranges.T), points, faces)


def get_initial_values(problem: dict[str, Any], grid: Any) -> Any:
    nodes = dict(zip(problem["coordinates"], np.ix_(*grid.coordinate_vectors), strict=True))
    return jnp.broadcast_to(evaluate(problem["initial"]["S"], problem, **nodes), grid.shape)


def check_hamiltonian(problem: dict[str, Any], dynamics: Any, grid: Any) -> None:
    random = np.random.default_rng(0)
    states = random.uniform(grid.domain.lo, grid.domain.hi, (1000, grid.ndim))
    momenta = random.normal(size=states.shape)
    names = [*problem["coordinates"], *(f"p_{name}" for name in problem["coordinates"])]
    variables = dict(zip(names, [*states.T, *momenta.T], strict=True))
    for name, formula in problem.get("definitions", {}).items():
        variables[name] = evaluate(formula, problem, **variables)
    stated = evaluate(problem["system"]["hamiltonian"], problem, **variables)
    derived = jax.vmap(lambda state, momentum: dynamics.hamiltonian(state, 0.0, 0.0, momentum))(states, momenta)
    if not np.allclose(derived, stated, rtol=0, atol=1e-11):
        sys.exit("The dynamics in peer.py do not give the Hamiltonian of the problem file.")


def main() -> None:
    path, points, horizon, result = Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]), sys.argv[4]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)

    problem = yaml.safe_load(path.read_text())
    dynamics = create_dynamics(path.stem, problem["parameters"])
    grid = create_grid(problem, tuple(int(count) for count in points.split(",")))
    check_hamiltonian(problem, dynamics, grid)
    settings = hj.SolverSettings.with_accuracy(
        "very_high", hamiltonian_postprocessor=hj.solver.backwards_reachable_tube
    )
    initial = get_initial_values(problem, grid)

    def solve(end: float) -> Any:
        return hj.step(settings, dynamics, grid, 0.0, initial, end, progress_bar=False).block_until_ready()

    solve(0.0)  # Compiles, and takes no step.
    began = time.perf_counter()
    final = solve(-horizon)
    seconds = time.perf_counter() - began
    peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with h5py.File(result, "w") as file:
        file["S"] = np.asarray(final)[np.newaxis]  # After an axis of time, as in hamjac's results.

    # It does not count its steps, but for these dynamics all are as long as the first.
    first_time, _ = hj.time_integration.euler_step(settings, dynamics, grid, 0.0, initial, max_time_step=-horizon)
    steps = math.ceil(-horizon / float(first_time) - 1e-9)
    print(json.dumps({"solve_seconds": seconds, "steps": steps, "peak_bytes": peak_bytes}))


if __name__ == "__main__":
    main()
