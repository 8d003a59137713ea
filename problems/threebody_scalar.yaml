# The planar circular restricted three-body problem with a constant drag k. In the rotating frame the masses 1 - mu
# and mu rest at (-mu, 0) and (1 - mu, 0), and dust falls onto them from far away. The potential is flat within
# body_radius of each mass, which keeps it finite.
#
# Equation: the steady scalar equation, whose viscosity solution continues where paths cross,
#   k S + (S_x^2 + S_y^2)/2 + y S_x - x S_y - (1 - mu)/r1 - mu/r2 = 0
# The boundary holds its far field, S = 1/(k r).
#
# Run: mpirun -n 2 hamjac solve problems/threebody_scalar.yaml -o threebody.h5
#
# Look for: S rises to a peak at the large mass. A kink curves from the small mass toward it, through y < 0: there dust
# that has passed the small mass on either side meets. The gradient of S is the momentum of the dust. With -set mu=0
# the solution depends on the radius alone.
description: Dust falling from far away onto two orbiting masses, with drag.
parameters: {mu: 0.1, k: 1, body_radius: 0.02}
definitions:
  r1: max(hypot(x + mu, y), body_radius)
  r2: max(hypot(x - 1 + mu, y), body_radius)
coordinates:
  x: {range: [-4, 4], points: 257}
  y: {range: [-4, 4], points: 257}
system:
  hamiltonian: (p_x^2 + p_y^2)/2 + y*p_x - x*p_y - (1 - mu)/r1 - mu/r2
  forces: {x: -k*p_x, y: -k*p_y}
equation: scalar
boundary:
  all:
    S: 1/(k*hypot(x, y))
