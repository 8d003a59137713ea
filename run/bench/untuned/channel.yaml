description: A steady stream down a long thin channel, against the direction of its last axis.
parameters: {k: 0.02}
coordinates:
  y: {range: [0, 2*pi], points: 16, periodic: true}
  x: {range: [0, 30], points: 1025}
system:
  hamiltonian: (p_x^2 + p_y^2)/2 + 0.2*x + 0.1*sin(x)
  forces: {x: -k*p_x, y: -3*p_y}
equation: section
boundary:
  x_max: {p_x: -2 - 0.2*cos(y), p_y: 0.1*sin(y)}
