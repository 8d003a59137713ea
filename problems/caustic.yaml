# Dust of unit mass coasts on a torus against the drag -K v. Faster grains start behind slower ones, and catch up with
# them unless the drag stops them first. Where paths cross, the momentum has several values and no section exists.
#
# Equation: the time-dependent section equation,
#   dp_a/dt + p_x dp_a/dx + p_y dp_a/dy = -K p_a
#
# Run: mpirun -n 2 hamjac solve problems/caustic.yaml -snapshots 10 -o caustic.h5
#
# Look for: the run ends with status 3. Paths first cross at t = -log(1 - K/a)/K = 1.386, at x = pi + u/a = 3.64 and
# y = pi. The result keeps the times before that, in which p_x steepens into a front. With -set K=2 the drag wins, and
# the run reaches its end.
description: Dust with drag whose paths cross.
parameters: {K: 0.5, a: 1, u: 0.5, T: 2}
coordinates:
  x: {range: [0, 2*pi], points: 256, periodic: true}
  y: {range: [0, 2*pi], points: 64, periodic: true}
time: {range: [0, T]}
system:
  hamiltonian: (p_x^2 + p_y^2)/2
  forces: {x: -K*p_x, y: -K*p_y}
equation: section
initial:
  p_x: u + a*sin(x)*(2 - cos(y))/3
  p_y: -0.3*sin(y)
