description: Dust that falls through four axes, of which the second is that of the flow.
coordinates:
  y: {range: [0, 2*pi], points: 10, periodic: true}
  x: {range: [0, 1], points: 11}
  z: {range: [0, 2*pi], points: 10, periodic: true}
  w: {range: [0, 2*pi], points: 10, periodic: true}
system:
  hamiltonian: (p_x^2 + p_y^2 + p_z^2 + p_w^2)/2 - x + 0.1*sin(y + z)*cos(w)
  forces: {y: -p_y}
equation: section
boundary:
  x_min: {p_x: 2 + 0.2*sin(y), p_y: 0.2*cos(z), p_z: 0.1*sin(w), p_w: 0.3}
