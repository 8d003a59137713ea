# The ball of chaplygin.yaml, compressed: only the translations of the plane are divided out, which leaves its attitude
# in Euler's angles. The angle phi turns it about the vertical, and the map that forgets phi gives chaplygin.yaml.
#
# Equation: the time-dependent section equation on SO(3).
#
# Run: hamjac check problems/chaplygin_so3.yaml -reduced problems/chaplygin.yaml
#      hamjac solve problems/chaplygin.yaml -o sphere.h5
#      hamjac check problems/chaplygin_so3.yaml -reduced sphere.h5 -carry lifted.h5
#
# Look for: the map is a Hamiltonian morphism. On SO(3) no truncation makes the ball Hamiltonizable, but the stated one
# makes the vertical momentum a momentum map, which lets the bracket pass to the sphere.
description: Chaplygin's ball, compressed to SO(3).
parameters: {m: 1, R: 1, I1: 0.3, I2: 0.4, I3: 0.55}
definitions:
  g1: sin(theta)*sin(psi)
  g2: sin(theta)*cos(psi)
  g3: cos(theta)
  r1: -R*g1
  r2: -R*g2
  r3: -R*g3
coordinates:
  theta: {range: [0, pi], points: 16, poles: psi}
  psi: {range: [0, 2*pi], points: 32, periodic: true}
  phi: {range: [0, 2*pi], points: 16, periodic: true}
time: {range: [0, 0.5]}
system:
  frame:  # body axes: rotations w, translations u
    w1: {theta: cos(psi), psi: -sin(psi)*cos(theta)/sin(theta), phi: sin(psi)/sin(theta)}
    w2: {theta: -sin(psi), psi: -cos(psi)*cos(theta)/sin(theta), phi: cos(psi)/sin(theta)}
    w3: {psi: 1}
    u1: {}
    u2: {}
    u3: {}
  brackets:
    w1, w2: {w3: 1}
    w2, w3: {w1: 1}
    w3, w1: {w2: 1}
    w1, u2: {u3: 1}
    w2, u3: {u1: 1}
    w3, u1: {u2: 1}
    w2, u1: {u3: -1}
    w3, u2: {u1: -1}
    w1, u3: {u2: -1}
  lagrangian: (I1*v_w1^2 + I2*v_w2^2 + I3*v_w3^2)/2 + m*(v_u1^2 + v_u2^2 + v_u3^2)/2
  constraints:
    v_u1: r2*v_w3 - r3*v_w2
    v_u2: r3*v_w1 - r1*v_w3
    v_u3: r1*v_w2 - r2*v_w1
gauge:
  w1, w2, w3: -m*R^2
equation: section
initial:
  v_w1: 0.6 + 0.2*g1 + 0.3*g2 + 0.3*g2*g3
  v_w2: -0.4 - 0.1*g1 + 0.1*g2 + 0.4*g3 - 0.2*g3*g1
  v_w3: 0.5 + 0.3*g1 - 0.2*g3 + 0.25*g1*g2
outputs: {gamma1: g1, gamma2: g2, gamma3: g3}
conserved:
  energy: H
  vertical_momentum: p_w1*g1 + p_w2*g2 + p_w3*g3
