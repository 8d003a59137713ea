# The planar circular restricted three-body problem with drag. In the rotating frame the masses 1 - mu and mu rest at
# (-mu, 0) and (1 - mu, 0). A stream of dust enters the box from below and feels a drag k(x, y) against its momentum.
#
# Equation: the steady section equation, with U = -(1 - mu)/r1 - mu/r2 and the flow V = (p_x + y, p_y - x),
#   V . grad p_x =  p_y - dU/dx - k p_x
#   V . grad p_y = -p_x - dU/dy - k p_y
# Because k varies in space, the momenta are no gradient and there is no scalar equation.
#
# Run: mpirun -n 2 hamjac solve problems/threebody_stream.yaml -o stream.h5
#
# Look for: the stream fans out through the sides and the top, so only the bottom needs data, and the Coriolis force
# bends it to the right.
description: A stream of dust passing two orbiting masses, with drag that varies in space.
parameters: {mu: 0.1, body_radius: 0.02}
definitions:
  r1: max(hypot(x + mu, y), body_radius)
  r2: max(hypot(x - 1 + mu, y), body_radius)
  k: 0.2 + 0.6*exp(-x^2 - y^2) + 0.1*x
coordinates:
  x: {range: [-0.6, 0.8], points: 129}
  y: {range: [0.6, 1.2], points: 129}
system:
  hamiltonian: (p_x^2 + p_y^2)/2 + y*p_x - x*p_y - (1 - mu)/r1 - mu/r2
  forces: {x: -k*p_x, y: -k*p_y}
equation: section
boundary:
  y_min:
    p_x: -1.3 + 2.4*x + 0.1*sin(4*x)
    p_y: 2.4 + x + 0.2*cos(3*x)
