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

# A pattern that drifts with the velocity (1, -2), and is back where it began at t = 2 pi.
DRIFT = """
parameters: {start: 0, end: 1, limit: 100}
definitions: {W: sin(x - t)*cos(y + 2*t)}
coordinates:
  x: {range: [0, 2], points: 41}
  y: {range: [0, 2*pi], points: 96, periodic: true}
time: {range: [start, end]}
system: {hamiltonian: p_x - 2*p_y}
equation: scalar
initial: {S: W}
boundary: {all: {S: W}}
outputs: {mixed: t*S + x, slopes: p_x + 3*p_y, clock: t, room: sqrt(limit - t - S)}
"""

# Oblique flow through two faces, with a mass that changes in time and the force that makes the given solution exact.
FORCED_BOX = """
parameters: {T: 0.25}
coordinates: {x: {range: [0, 1], points: 33}, y: {range: [0, 1], points: 33}}
time: {range: [0, T]}
"""
FORCED = {
    "section": FORCED_BOX
    + """
definitions:
  m: 1 + t/2
  P: 1.5 + 0.3*sin(3*x + 2*y - 4*t)
  Q: 1 + 0.2*cos(2*x - 3*y + 3*t)
system:
  hamiltonian: (p_x^2 + p_y^2)/(2*m)
  forces:
    x: diff(P, t) + (P*diff(P, x) + Q*diff(P, y))/m
    y: diff(Q, t) + (P*diff(Q, x) + Q*diff(Q, y))/m
equation: section
initial: &solution {p_x: P, p_y: Q}
boundary: {all: *solution}
exact: *solution
""",
    "scalar": FORCED_BOX
    + """
definitions:
  m: 1 + t/2
  W: x + y + exp(2*x + 1.5*y - 2*t)/60
system:
  hamiltonian: (p_x^2 + p_y^2 - diff(W, x)^2 - diff(W, y)^2)/(2*m) - diff(W, t)
equation: scalar
initial: &solution {S: W}
boundary: {all: *solution}
exact: *solution
""",
}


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


# Linear in x, so that all of the error is in time. They enter through both faces.
OSCILLATORS = on_a_line(
    "section",
    "hamiltonian: (p_x^2 + x^2)/2",
    "0",
    "boundary: {all: {p_x: -x*tan(t)}}\nexact: {p_x: -x*tan(t)}",
    axis="range: [-1, 1], points: 33",
    end=-1,
)
