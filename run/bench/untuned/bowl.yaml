description: A smooth discounted cost on three periodic axes, with a cross term in the metric.
coordinates:
  x: {range: [0, 2*pi], points: 16, periodic: true}
  y: {range: [0, 2*pi], points: 16, periodic: true}
  z: {range: [0, 2*pi], points: 16, periodic: true}
system:
  hamiltonian: (p_x^2 + p_y^2 + p_z^2 + p_x*p_y)/2 + 3*S - 0.3*cos(x + y)*sin(z)
equation: scalar
