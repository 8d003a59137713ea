# The nonholonomic particle: a unit mass in space under the constraint v_z = y v_x, slowed by the drag -K v. The drag
# along z does work through the constraint.
#
# Equation: the time-dependent section equation, with p_x = (1 + y^2) v_x, p_y = v_y and
# D = d/dt + v_x d/dx + v_y d/dy + y v_x d/dz:
#   D p_x = y v_x v_y - K p_x,    D p_y = -K p_y
#
# Run: mpirun -n 2 hamjac solve problems/particle.yaml -snapshots 10 -o particle.h5
#
# Look for: the particles spread along y, so no face needs data, and each keeps its invariant. The one that leaves the
# origin with v_x = v_y = 1 is at (0.596172, 0.632121, 0.183037) at t = 1. Probe there: the invariant is 1, v_y is 1/e.
description: The nonholonomic particle with drag.
parameters: {K: 1}
coordinates:
  x: {range: [-pi, pi], points: 48, periodic: true}
  y: {range: [-2, 2], points: 65}
  z: {range: [-pi, pi], points: 48, periodic: true}
time: {range: [0, 1]}
system:
  lagrangian: (v_x^2 + v_y^2 + v_z^2)/2
  constraints: {v_z: y*v_x}
  forces: {x: -K*v_x, y: -K*v_y, z: -K*v_z}
equation: section
initial:
  v_x: 1 + 0.2*sin(x) + 0.1*sin(z)
  v_y: 1 + y
outputs: {invariant: exp(K*t)*v_x*sqrt(1 + y^2)}
