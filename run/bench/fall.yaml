description: A fall along a line, through a force that ripples.
coordinates:
  x: {range: [0, 2], points: 65}
system: {hamiltonian: p_x^2/2 - x - sin(300*x)/600}
equation: section
boundary: {x_min: {p_x: 1}}
