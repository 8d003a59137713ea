description: Shortest paths in the Heisenberg group, whose metric is degenerate.
coordinates:
  x: {range: [-1, 1], points: 17}
  y: {range: [-1, 1], points: 17}
  z: {range: [-1, 1], points: 17}
system:
  frame: {a: {x: 1, z: -y/2}, b: {y: 1, z: x/2}}
  brackets: {}
  hamiltonian: hypot(p_a, p_b)
equation: scalar
energy: 1
sources: [{at: [0, 0, 0]}]
