# Zermelo's navigation problem: a boat of unit speed leaves the origin, in a current along x whose speed is shear * y.
#
# Equation: the least time S to reach each point,
#   |grad S| + shear y S_x = 1
# The boat heads along grad S.
#
# Run: hamjac solve problems/zermelo.yaml -o zermelo.h5
#
# Look for: fronts that the current skews. The quickest way to a point far along x first steers out into the stream and
# then back. With -set shear=3 the current is stronger than the boat wherever |y| > 1/3. Near the corners from which it
# enters the box no path arrives, and S is +inf.
description: The least time for a boat to cross a shear current.
parameters: {shear: 0.8}
coordinates:
  x: {range: [-1, 1], points: 129}
  y: {range: [-1, 1], points: 129}
system:
  drift: {x: shear*y}
  hamiltonian: hypot(p_x, p_y)
equation: scalar
energy: 1
sources:
  - {at: [0, 0], S: 0}
outputs:
  heading: atan2(p_y, p_x)
