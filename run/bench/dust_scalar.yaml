description: Expanding dust, which enters through three faces, by its action. dust_section.yaml is the same flow.
parameters: {T: 0.02}
definitions:
  action: (x^2 + y^2 + z^2)/(2*(1 + t))
coordinates:
  x: {range: [1, 2], points: 101}
  y: {range: [1, 2], points: 101}
  z: {range: [1, 2], points: 101}
time: {range: [0, T]}
system:
  hamiltonian: (p_x^2 + p_y^2 + p_z^2)/2
equation: scalar
initial: {S: action}
boundary:
  all: {S: action}
