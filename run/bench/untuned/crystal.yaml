description: Travel times from a point in a dense metric that varies in space.
definitions:
  a: p_x + 0.4*p_y + 0.2*sin(z)*p_z
  b: p_y - 0.3*x*p_z
  c: (1 + 0.2*y)*p_z + 0.3*p_x
coordinates:
  z: {range: [-1, 1], points: 25}
  x: {range: [-1, 1], points: 25}
  y: {range: [-1, 1], points: 25}
system:
  hamiltonian: (a^2 + b^2 + c^2)/2
equation: scalar
energy: 1/2
sources: [{at: [0.1, -0.2, 0.05], S: 0}]
