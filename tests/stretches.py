"""Problems with known solutions, on a box whose x has faces and whose y may be periodic."""

GENTLE = "(exp(2*s) - 1)/(exp(2) - 1)"
CYCLIC = "s + 0.08*sin(2*pi*s)"


def box(x=GENTLE, y=CYCLIC, is_periodic=True):
    ends = "range: [0, 2*pi], periodic: true" if is_periodic else "range: [0, 2]"
    return f"""
coordinates:
  x: {{range: [0, 1], points: 17, stretch: "{x}"}}
  y: {{{ends}, points: 16, stretch: "{y}"}}
"""


def stream(has_time):
    """A section that enters through x_min, and through y_min if there is one, under the force that keeps it."""
    return f"""
definitions:
  u: 1 + 0.2*sin(y + 2*x{" - t" if has_time else ""})
  v: 0.6 + 0.2*cos(y - x)
  fu: u*diff(u, x) + v*diff(u, y){" + diff(u, t)" if has_time else ""}
  fv: u*diff(v, x) + v*diff(v, y)
{"time: {range: [0, 0.5]}" if has_time else ""}
system:
  hamiltonian: (p_x^2 + p_y^2)/2
  forces: {{x: fu, y: fv}}
equation: section
initial: {"{p_x: u, p_y: v}" if has_time else "{p_x: 1, p_y: 0.6}"}
boundary: {{all: {{p_x: u, p_y: v}}}}
exact: {{p_x: u, p_y: v}}
"""


def wave(has_time):
    """A scalar problem that enters through x_min, with its slopes as outputs."""
    return f"""
definitions:
  w: x + 0.1*sin(y + 2*x{" - t" if has_time else ""})
  source: (diff(w, x)^2 + diff(w, y)^2)/2 + diff(w, y){" + diff(w, t)" if has_time else ""}
{"time: {range: [0, 0.5]}" if has_time else ""}
system: {{hamiltonian: (p_x^2 + p_y^2)/2 + p_y - source}}
equation: scalar
{"initial: {S: w}" if has_time else ""}
boundary: {{x_min: {{S: w}}}}
exact: {{S: w}}
outputs: {{slope_error: "hypot(p_x - diff(w, x), p_y - diff(w, y))"}}
"""
