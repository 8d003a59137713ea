description: A smooth quantity that a vortex carries around, with little damping.
definitions: {W: sin(2*x + y)}
coordinates:
  x: {range: [-1, 1], points: 65}
  y: {range: [-1, 1], points: 65}
system:
  frame: {a: {}}
  drift: {x: -y, y: x}
  hamiltonian: p_a^2/2
  forces: {a: "x*diff(W, y) - y*diff(W, x) + 0.1*(W - p_a)"}
equation: section
boundary: {all: {p_a: W}}
