# A homogeneous ball of mass m, radius r and radius of gyration k rolls without slipping on a table that turns at the
# rate Omega(t). (q1, q2) is the point of contact, and (v_w1, v_w2, v_w3) the angular velocity in fixed axes. Rolling
# is an affine nonholonomic constraint, and the kinetic energy is that in the laboratory.
#
# Equation: the time-dependent section equation. The momenta p_w1, p_w2, p_w3 are the angular momentum about the point
# of contact, which each ball keeps:
#   dp_a/dt + v_q1 dp_a/dq1 + v_q2 dp_a/dq2 = 0
#
# Run: mpirun -n 2 hamjac solve problems/ball.yaml -snapshots 10 -o ball.h5
#      With -spacetime in place of -snapshots, Newton's method solves the whole interval at once.
#
# Look for: the balls spread outward, so no face needs data, and the pattern of spin p_w3 stretches with them. On a
# steady table each centre follows a circle at k^2/(k^2 + r^2) = 2/7 of the table's rate.
description: A homogeneous ball rolling on a rotating table.
parameters: {m: 1, r: 1, k: sqrt(2/5), Omega0: 1.5, rate: 0}
definitions:
  Omega: Omega0 + rate*t
coordinates:
  q1: {range: [-1, 1], points: 65}
  q2: {range: [-1, 1], points: 65}
time: {range: [0, 1], points: 49}
system:
  frame: {q1: {q1: 1}, q2: {q2: 1}, w1: {}, w2: {}, w3: {}}
  brackets:
    w1, w2: {w3: -1}
    w2, w3: {w1: -1}
    w3, w1: {w2: -1}
  lagrangian: m*(v_q1^2 + v_q2^2)/2 + m*k^2*(v_w1^2 + v_w2^2 + v_w3^2)/2
  constraints:
    v_q1: r*v_w2 - Omega*q2
    v_q2: Omega*q1 - r*v_w1
equation: section
initial:
  v_w1: 1.5*q1 - 0.8*q2 + 0.1*sin(2*q1 + q2)
  v_w2: 0.8*q1 + 1.5*q2 + 0.1*cos(q1 - 2*q2)
  v_w3: 0.5 + sin(2*q1)*cos(3*q2)
outputs: {v_q1: v_q1, v_q2: v_q2}
