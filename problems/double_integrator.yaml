# The least time to bring a cart to rest at the origin, with dx/dt = v and an acceleration of at most 1.
#
# Equation: S is the time to go, so paths run backward from the target,
#   |S_v| - v S_x = 1
# In the whole plane S = s v + 2 sqrt(s x + v^2/2), where s is the sign of x + v|v|/2. That has a square-root
# singularity along the switching curve s = 0, so errors fall slowly, and the nodes are crowded toward the target.
#
# Run: hamjac solve problems/double_integrator.yaml -o cart.h5
#
# Look for: the acceleration is -1 on one side of the switching curve and 1 on the other. Where the cart cannot stop
# before it leaves the box, S is +inf.
description: The least time to stop a cart at the origin.
coordinates:
  x: {range: [-1, 1], points: 129, stretch: 1/2 + sinh(5*(2*s - 1))/(2*sinh(5))}
  v: {range: [-1.5, 1.5], points: 129, stretch: 1/2 + sinh(2*(2*s - 1))/(2*sinh(2))}
system:
  drift: {x: -v}
  hamiltonian: abs(p_v)
equation: scalar
energy: 1
sources:
  - {at: [0, 0], S: 0}
outputs:
  acceleration: -sign(p_v)
