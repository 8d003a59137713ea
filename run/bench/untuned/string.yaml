description: A wave on one long axis, which steepens into a kink.
parameters: {T: 0.25}
coordinates:
  x: {range: [0, 2*pi], points: 512, periodic: true}
time: {range: [0, T]}
system:
  hamiltonian: sqrt(1 + p_x^2) + 0.5*cos(x)*p_x
equation: scalar
initial: {S: sin(3*x)}
