# A particle of mass m slides down a vertical cylinder of radius r, with linear friction along the axis (K1) and
# around it (K2). x is the height. Particles leave the top circle with momenta that vary around it.
#
# Equation: the steady section equation for the momenta of the whole stream,
#   (p_x/m) dp_x/dx     + (p_theta/(m r^2)) dp_x/dtheta     = -m g - K1 p_x
#   (p_x/m) dp_theta/dx + (p_theta/(m r^2)) dp_theta/dtheta = -K2 p_theta
#
# Run: mpirun -n 2 hamjac solve problems/cylinder.yaml -o cylinder.h5
#
# Look for: p_x tends to the terminal value -m g/K1 on the way down, while p_theta decays and carries the pattern
# around the cylinder. With -set K1=0,K2=0 each particle keeps its total_energy.
description: A particle sliding down a vertical cylinder with friction.
parameters: {m: 1, r: 1, g: 1, K1: 0.5, K2: 0.2}
coordinates:
  x: {range: [-2, 0], points: 129}
  theta: {range: [0, 2*pi], points: 128, periodic: true}
system:
  hamiltonian: p_x^2/(2*m) + p_theta^2/(2*m*r^2) + m*g*x
  forces: {x: -K1*p_x, theta: -K2*p_theta}
equation: section
boundary:
  x_max:
    p_x: -1 - 0.3*cos(theta)
    p_theta: 0.5 + 0.25*sin(theta)
outputs: {total_energy: H}
