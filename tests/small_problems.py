"""Small problems with closed forms, that several tests share."""

import numpy as np

UNKNOWN = {"section": "p_x", "scalar": "S"}

# Dust that slows down along x.
STREAM = """\
description: Dust with drag <µ & "k">.
parameters: {k: 1/3, m: 2}
coordinates:
  x: {range: [0, 1], points: 17}
  y: {range: [0, 2*pi], points: 48, periodic: true}
system:
  hamiltonian: (p_x^2 + p_y^2)/(2*m)
  forces: {x: -k*p_x/m, y: -k*p_y/m}
equation: section
boundary:
  x_min: {p_x: 2 + 0.3*sin(y), p_y: 0}
outputs: {work: k*x*p_x}
exact: {p_x: 2 + 0.3*sin(y) - k*x, p_y: 0}
"""

# Dust that spreads as time runs backward.
BACKWARD = """\
coordinates:
  x: {range: [-1, 2], points: 19}
time: {range: [0, -0.5], points: 33}
system: {hamiltonian: p_x^2/2}
equation: section
initial: {p_x: -x}
exact: {p_x: -x/(1 - t)}
"""

# A plane front.
FRONT = """\
coordinates:
  x: {range: [0, 1], points: 17}
  y: {range: [0, 2], points: 21}
system: {hamiltonian: (p_x^2 + p_y^2)/2}
equation: scalar
energy: 1/2
boundary:
  x_min: {S: 0.8*y}
  y_min: {S: 0.6*x}
outputs: {heading: "atan2(v_y, v_x)"}
exact: {S: 0.6*x + 0.8*y}
"""


def on_a_line(equation, system, initial, more="", axis="range: [0, 2*pi], points: 64, periodic: true", end=1):
    return f"""coordinates: {{x: {{{axis}}}}}
time: {{range: [0, {end}]}}
system: {{{system}}}
equation: {equation}
initial: {{{UNKNOWN[equation]}: {initial}}}
{more}
"""


def stream_momentum(x: np.ndarray, y: np.ndarray, k: float = 1 / 3) -> np.ndarray:
    return 2 + 0.3 * np.sin(y) - k * x
