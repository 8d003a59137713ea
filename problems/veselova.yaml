# Veselova's body: a rigid body with a fixed point and the moments of inertia I1, I2, I3, whose angular velocity has no
# vertical component. In Euler's angles the turn phi about the vertical follows from the constraint, which leaves the
# sphere of the vertical direction (g1, g2, g3) in body axes, with the frame of its coordinates.
#
# Equation: the time-dependent section equation on the whole sphere. At the start the vertical direction moves as it
# would under a turn of the body about its first axis and its third.
#
# Run: hamjac check problems/veselova.yaml -o geometry.h5
#      hamjac solve problems/veselova.yaml -o veselova.h5
#
# Look for: N = (g1^2/I1 + g2^2/I2 + g3^2/I3)^(-1/2) is both the invariant density and the conformal factor, with no
# truncation.
description: Veselova's rigid body, reduced to the sphere.
parameters: {I1: 0.3, I2: 0.4, I3: 0.55}
definitions:
  g1: sin(theta)*sin(psi)
  g2: sin(theta)*cos(psi)
  g3: cos(theta)
  w1: v_phi*g1 + v_theta*cos(psi)
  w2: v_phi*g2 - v_theta*sin(psi)
  w3: v_phi*g3 + v_psi
coordinates:
  theta: {range: [0, pi], points: 64, poles: psi}
  psi: {range: [0, 2*pi], points: 128, periodic: true}
time: {range: [0, 0.5]}
system:
  frame: {theta: {theta: 1}, psi: {psi: 1}, phi: {}}
  lagrangian: (I1*w1^2 + I2*w2^2 + I3*w3^2)/2
  constraints:
    v_phi: -cos(theta)*v_psi
equation: section
initial:
  v_theta: 0.6*cos(psi)
  v_psi: 0.5 - 0.6*sin(psi)*cos(theta)/sin(theta)
outputs: {gamma1: g1, gamma2: g2, gamma3: g3}
conserved: {energy: H}
