parameters: {a: &a 2}
coordinates:
  x: &x {range: [0, pi], points: 9, poles: y, stretch: (s + s^2)/2}
  y: {range: [0, 2*pi], periodic: true}
  z: {<<: {range: [0, *a]}}
system: {hamiltonian: hypot(p_x, p_y, p_z), forces: {x: -p_x, y: -p_y, z: -p_z}}
equation: scalar
sources: [{at: [1, 1, 1], S: x}, {where: z < 1}]
obstacles: [x > 2]
bounds: {upper: 3}
