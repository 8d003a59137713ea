# A vertical disk of mass m and radius R rolls without slipping on a plane. (x, y) is the point of contact, theta the
# angle it has rolled through and phi its heading; I and J are the moments of inertia that belong to these angles. The
# torque -K cos(phi) v_phi acts about the vertical. Rolling is a linear nonholonomic constraint.
#
# Equation: the time-dependent section equation on four periodic axes, with p_theta = (I + m R^2) v_theta,
# p_phi = J v_phi and D = d/dt + R v_theta (cos(phi) d/dx + sin(phi) d/dy) + v_theta d/dtheta + v_phi d/dphi:
#   D p_theta = 0,    D p_phi = -K cos(phi) v_phi
#
# Run: mpirun -n 2 hamjac solve problems/disk.yaml -snapshots 4 -o disk.h5
#
# Look for: each disk keeps its p_theta and its turning_constant, so both patterns are carried along and keep their
# ranges. With -set ripple=0 the data is a steady section, and nothing changes.
description: A vertical disk rolling under a torque about the vertical.
parameters: {m: 1, R: 1, I: 0.5, J: 0.25, K: 0.1, kappa: 0.5, ripple: 0.1}
coordinates:
  x: {range: [0, 2*pi], points: 24, periodic: true}
  y: {range: [0, 2*pi], points: 24, periodic: true}
  theta: {range: [0, 2*pi], points: 24, periodic: true}
  phi: {range: [0, 2*pi], points: 48, periodic: true}
time: {range: [0, 1]}
system:
  lagrangian: m*(v_x^2 + v_y^2)/2 + I*v_theta^2/2 + J*v_phi^2/2
  constraints:
    v_x: R*cos(phi)*v_theta
    v_y: R*sin(phi)*v_theta
  forces: {phi: -K*cos(phi)*v_phi}
equation: section
initial:
  v_theta: 1 + ripple*sin(x)*cos(theta)
  v_phi: kappa/sqrt(J) - K/J*sin(phi) + ripple*cos(y)
outputs: {turning_constant: J*v_phi + K*sin(phi)}
