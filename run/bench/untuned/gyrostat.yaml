description: Dust on a torus in which each grain carries two coupled tops, so eight unknowns per node.
parameters: {T: 0.25}
coordinates:
  x: {range: [0, 2*pi], points: 64, periodic: true}
  y: {range: [0, 2*pi], points: 64, periodic: true}
time: {range: [0, T]}
system:
  frame: {x: {x: 1}, y: {y: 1}, a1: {}, a2: {}, a3: {}, b1: {}, b2: {}, b3: {}}
  brackets:
    a1, a2: {a3: 1}
    a2, a3: {a1: 1}
    a3, a1: {a2: 1}
    b1, b2: {b3: 1}
    b2, b3: {b1: 1}
    b3, b1: {b2: 1}
  hamiltonian: >
    (p_x^2 + p_y^2 + p_a1^2 + p_a2^2/2 + p_a3^2/3 + p_b1^2/3 + p_b2^2 + p_b3^2/2)/2
    + 0.1*cos(x)*p_a3*p_b3 + 0.1*sin(y)*p_a1*p_b2
equation: section
initial:
  {p_x: 1 + 0.2*sin(y), p_y: 0.3*cos(x), p_a1: 1, p_a2: sin(x), p_a3: 0.5, p_b1: cos(y), p_b2: 0.2, p_b3: 1}
