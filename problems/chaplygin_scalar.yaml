# The ball of chaplygin.yaml after its truncation and the change of time d tau = f dt. On the level where its vertical
# momentum is lambda it is a Hamiltonian system on the sphere, with a magnetic term whose potential is (a_theta, a_psi).
# M is the angular momentum about the contact, and w the angular velocity.
#
# Equation: the steady scalar equation H(q, dS) = E, from a point, on a patch where S stays smooth.
#
# Run: hamjac solve problems/chaplygin_scalar.yaml -o action.h5
#      hamjac trace action.h5 -from theta=1.6,psi=0.3 -until 0.3
#
# Look for: the paths are motions of the ball. The column t of a trace is tau, and true_time is the ball's own.
description: The scalar equation of Chaplygin's ball, after the change of time that makes it Hamiltonian.
parameters: {m: 1, R: 1, I1: 0.3, I2: 0.4, I3: 0.55, lambda: 0.1, E: 0.5}
definitions:
  g1: sin(theta)*sin(psi)
  g2: sin(theta)*cos(psi)
  g3: cos(theta)
  D: m*R^2
  K1: I1 + D
  K2: I2 + D
  K3: I3 + D
  slack: 1 - D*(g1^2/K1 + g2^2/K2 + g3^2/K3)
  f: 1/sqrt(K1*K2*K3*slack)
  n1: sqrt(I1/K1/slack)*g1
  n2: sqrt(I2/K2/slack)*g2
  n3: sqrt(I3/K3/slack)*g3
  a_theta: (n1*diff(n2, theta) - n2*diff(n1, theta))/(1 + n3)/sqrt(I1*I2*I3)
  a_psi: (n1*diff(n2, psi) - n2*diff(n1, psi))/(1 + n3)/sqrt(I1*I2*I3)
  P_theta: p_theta - lambda*a_theta
  P_psi: p_psi - lambda*a_psi
  M1: (cos(psi)*P_theta - sin(psi)*P_psi/tan(theta))/f + lambda*g1
  M2: (-sin(psi)*P_theta - cos(psi)*P_psi/tan(theta))/f + lambda*g2
  M3: P_psi/f + lambda*g3
  spin: (M1*g1/K1 + M2*g2/K2 + M3*g3/K3)/slack
  w1: (M1 + D*spin*g1)/K1
  w2: (M2 + D*spin*g2)/K2
  w3: (M3 + D*spin*g3)/K3
coordinates:
  theta: {range: [0.8, 2.2], points: 97}
  psi: {range: [-0.5, 1.3], points: 97}
system:
  hamiltonian: (M1*w1 + M2*w2 + M3*w3)/2
equation: scalar
energy: E
sources:
  - {at: [1.3, 0], S: 0}
outputs: {M1: M1, M2: M2, M3: M3}
along:
  true_time: {rate: 1/f}
