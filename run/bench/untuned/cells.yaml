description: A discounted cost in a cellular flow, whose streamlines are closed.
parameters: {k: 0.5}
coordinates:
  x: {range: [0, 2*pi], points: 64, periodic: true}
  y: {range: [0, 2*pi], points: 64, periodic: true}
system:
  drift: {x: sin(x)*cos(y), y: -cos(x)*sin(y)}
  hamiltonian: 0.02*(p_x^2 + p_y^2) - cos(x - 0.3)*sin(2*y) + 4*k*S
equation: scalar
