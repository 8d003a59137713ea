description: A front in a medium whose speed and current are transcendental in both coordinates and in time.
parameters: {T: 0.25}
definitions:
  c: 1 + 0.3*tanh(sin(x*y - 2*t))
coordinates:
  x: {range: [-2, 2], points: 65}
  y: {range: [-2, 2], points: 65}
time: {range: [0, T]}
system:
  drift: {x: 0.4*exp(-(y - sin(t + x))^2), y: 0.2*cos(x + y + t)}
  hamiltonian: c*hypot(p_x, p_y)
equation: scalar
initial: {S: sqrt(0.1 + x^2 + y^2) - 0.6}
