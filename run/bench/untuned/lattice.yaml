description: A cell problem, in which nothing damps the closed streamlines.
coordinates:
  x: {range: [0, 2*pi], points: 64, periodic: true}
  y: {range: [0, 2*pi], points: 64, periodic: true}
system:
  hamiltonian: ((1.9 + p_x)^2 + (0.4 + p_y)^2)/2 + 0.5*cos(x) + cos(y) + 0.2*sin(x + y)
equation: scalar
energy: solve
