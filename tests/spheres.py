"""Problems on the sphere and on SO(3) whose solutions are known."""

POLAR = "theta: {range: [0, pi], points: 16, poles: psi}"
AZIMUTH = "psi: {range: [0, 2*pi], points: 32, periodic: true}"
SPHERE = f"coordinates: {{{POLAR}, {AZIMUTH}}}\n"

# The point g, and the same turned back about the first axis by the angle t.
POINT = """
definitions:
  g1: sin(theta)*sin(psi)
  g2: sin(theta)*cos(psi)
  g3: cos(theta)
  b2: g2*cos(t) - g3*sin(t)
  b3: g2*sin(t) + g3*cos(t)
"""
ROTATION = "cos(psi)*p_theta - sin(psi)*cos(theta)/sin(theta)*p_psi"

# A pattern that the rotation carries over both poles.
CARRIED = f"""{POINT}  pattern: exp(g1)*sin(2*b2 + b3)
time: {{range: [0, 1]}}
system: {{hamiltonian: {ROTATION}}}
equation: scalar
initial: {{S: pattern}}
exact: {{S: pattern}}
"""

# The same flow with friction, and the source that makes the pattern steady.
DAMPED = f"""
definitions:
  pattern: exp(sin(theta)*sin(psi))*sin(2*sin(theta)*cos(psi) + cos(theta))
  u: diff(pattern, theta)
  v: diff(pattern, psi)
  source: pattern + (u^2 + v^2/sin(theta)^2)/8 + {ROTATION.replace("p_theta", "u").replace("p_psi", "v")}
system:
  hamiltonian: (p_theta^2 + p_psi^2/sin(theta)^2)/8 + {ROTATION} - source
  forces: {{theta: -p_theta, psi: -p_psi}}
equation: scalar
exact: {{S: pattern}}
"""

# Two fronts at unit speed, which meet along a kink that runs over the north pole.
FRONTS = f"""{POINT}  near: min(acos(0.6*g1 + 0.8*g3), acos(0.8*g3 - 0.36*g1 + 0.48*g2))
time: {{range: [0, 0.8]}}
system: {{hamiltonian: "hypot(p_theta, p_psi/sin(theta))"}}
equation: scalar
initial: {{S: near}}
exact: {{S: "max(near - t, 0)"}}
"""

# Each frame has its directions, their kinetic energy, and their momenta for a velocity (u, v) along theta and psi.
FRAMES = {
    "coordinate": ("{a: {theta: 1}, b: {psi: 1}}", "p_a^2 + p_b^2/sin(theta)^2", "u", "sin(theta)^2*v"),
    "orthonormal": ("{a: {theta: 1}, b: {psi: 1/sin(theta)}}", "p_a^2 + p_b^2", "u", "sin(theta)*v"),
}


def turning_dust(frame, has_time):
    """Dust that turns rigidly about the first axis, held by a potential, and at a rate that a torque may change."""
    directions, kinetic, *momenta = FRAMES[frame]
    rate, change = ("(1 + t/2)", "1/2") if has_time else ("1", "0")
    field = f"{{p_a: {rate}*a, p_b: {rate}*b}}"
    return f"""
definitions:
  u: cos(psi)
  v: -sin(psi)*cos(theta)/sin(theta)
  a: {momenta[0]}
  b: {momenta[1]}
{"time: {range: [0, 1]}" if has_time else ""}
system:
  frame: {directions}
  hamiltonian: ({kinetic})/2 - {rate}^2*(sin(theta)*sin(psi))^2/2
  forces: {{a: {change}*a + {rate}*a - p_a, b: {change}*b + {rate}*b - p_b}}
equation: section
initial: {field if has_time else "{p_a: a/2, p_b: b/2}"}
exact: {field}
"""


# A function of the attitude, carried by the rotation about the first body axis. Euler's angles come in any order.
THIRD_ANGLE = "phi: {range: [0, 2*pi], points: 32, periodic: true}"
ATTITUDE = f"""{POINT}  e1: cos(phi)*cos(psi) - cos(theta)*sin(phi)*sin(psi)
  e2: -cos(phi)*sin(psi) - cos(theta)*sin(phi)*cos(psi)
  e3: sin(theta)*sin(phi)
  pattern: e1*b2 + e2*cos(t) - e3*sin(t)
time: {{range: [0, 0.5]}}
equation: section
system:
  frame: {{a: {{}}}}
  drift: {{theta: cos(psi), psi: -sin(psi)*cos(theta)/sin(theta), phi: sin(psi)/sin(theta)}}
  hamiltonian: p_a
initial: {{p_a: pattern}}
exact: {{p_a: pattern}}
"""


def dust(frame, u, v, end):
    """Free particles that start with the velocity (u, v) along theta and psi."""
    directions, kinetic, *momenta = FRAMES[frame]
    return f"""{POINT}  u: {u}
  v: {v}
time: {{range: [0, {end}]}}
system: {{frame: {directions}, hamiltonian: ({kinetic})/2}}
equation: section
initial: {{p_a: {momenta[0]}, p_b: {momenta[1]}}}
"""


def distance_from(theta, psi=1):
    """The geodesic distance from a point. `error` leaves out the kink at its antipode."""
    return f"""
parameters: {{a: {theta}, b: {psi}}}
definitions:
  distance: 2*asin(min(1, sqrt(sin((theta - a)/2)^2 + sin(theta)*sin(a)*sin((psi - b)/2)^2)))
system: {{hamiltonian: "hypot(p_theta, p_psi/sin(theta))"}}
equation: scalar
energy: 1
sources: [{{at: [a, b], S: 0}}]
exact: {{S: distance}}
outputs: {{error: (distance < 2.5)*abs(S - distance)}}
"""


# The least angle that turns one attitude into another.
TURNING_TIME = """
system: {hamiltonian: "hypot(p_theta, (p_phi - cos(theta)*p_psi)/sin(theta), p_psi)"}
equation: scalar
energy: 1
sources: [{at: [1, 0, 0], S: 0}]
"""
