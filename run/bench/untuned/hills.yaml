description: A discounted cost among hills, with strong kinks.
coordinates:
  x: {range: [0, 2*pi], points: 64, periodic: true}
  y: {range: [0, 2*pi], points: 64, periodic: true}
system:
  drift: {x: 0.3*sin(y), y: 0.2}
  hamiltonian: (p_x^2 + p_y^2)/2 + cos(x + 0.2)*cos(y - 0.1) + 0.4*sin(2*x + y) + 0.5*S
equation: scalar
