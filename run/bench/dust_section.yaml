description: Expanding dust, which enters through three faces, by its momenta. dust_scalar.yaml is the same flow.
parameters: {T: 0.02}
coordinates:
  x: {range: [1, 2], points: 101}
  y: {range: [1, 2], points: 101}
  z: {range: [1, 2], points: 101}
time: {range: [0, T]}
system:
  hamiltonian: (p_x^2 + p_y^2 + p_z^2)/2
equation: section
initial: {p_x: x, p_y: y, p_z: z}
boundary:
  all: {p_x: x/(1 + t), p_y: y/(1 + t), p_z: z/(1 + t)}
