# Chaplygin's ball: a ball of mass m and radius R, with its centre of mass at its centre and the moments of inertia I1,
# I2, I3, rolls on a plane without slipping. The plane's symmetries reduce it to the sphere of the vertical direction
# (g1, g2, g3) in body axes. v_w is the angular velocity, v_u that of the centre, and r leads from it to the contact.
#
# Equation: the time-dependent section equation on the whole sphere, for the angular momentum p_w about the contact.
#
# Run: hamjac check problems/chaplygin.yaml -o geometry.h5
#      hamjac solve problems/chaplygin.yaml -o chaplygin.h5
#      hamjac trace problems/chaplygin.yaml -from theta=1,psi=0.5,v_w1=0.7,v_w2=-0.4,v_w3=0.9 -until 10
#
# Look for: an invariant measure, and no change of time that makes the given bracket Lie. check finds the truncation
# -m R^2 after which one does, with f = (det A)^(-1/2) for the mass matrix A.
description: Chaplygin's ball, reduced to the sphere of contact directions.
parameters: {m: 1, R: 1, I1: 0.3, I2: 0.4, I3: 0.55}
definitions:
  g1: sin(theta)*sin(psi)
  g2: sin(theta)*cos(psi)
  g3: cos(theta)
  r1: -R*g1
  r2: -R*g2
  r3: -R*g3
coordinates:
  theta: {range: [0, pi], points: 64, poles: psi}
  psi: {range: [0, 2*pi], points: 128, periodic: true}
time: {range: [0, 0.5]}
system:
  frame:  # body axes: rotations w, translations u
    w1: {theta: cos(psi), psi: -sin(psi)*cos(theta)/sin(theta)}
    w2: {theta: -sin(psi), psi: -cos(psi)*cos(theta)/sin(theta)}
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
equation: section
initial:
  v_w1: 0.6 + 0.2*g1 + 0.3*g2 + 0.3*g2*g3
  v_w2: -0.4 - 0.1*g1 + 0.1*g2 + 0.4*g3 - 0.2*g3*g1
  v_w3: 0.5 + 0.3*g1 - 0.2*g3 + 0.25*g1*g2
outputs: {gamma1: g1, gamma2: g2, gamma3: g3}
conserved:
  energy: H
  vertical_momentum: p_w1*g1 + p_w2*g2 + p_w3*g3
along:  # for trace: the attitude, from body axes to fixed ones, and the paths of the centre and of the contact
  A:
    body_rate: [v_w1, v_w2, v_w3]
    start: [[cos(psi), -sin(psi), 0], [cos(theta)*sin(psi), cos(theta)*cos(psi), -sin(theta)], [g1, g2, g3]]
  centre_x: {rate: A11*v_u1 + A12*v_u2 + A13*v_u3}
  centre_y: {rate: A21*v_u1 + A22*v_u2 + A23*v_u3}
  contact_x: centre_x + A11*r1 + A12*r2 + A13*r3
  contact_y: centre_y + A21*r1 + A22*r2 + A23*r3
