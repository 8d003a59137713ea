# A field of geodesics on a catenoid, whose metric is cosh(u)^2 (du^2 + dphi^2). They come down from one rim at unit
# speed, all with the angular momentum c, and pass the waist if abs(c) < 1. With a swirl, that momentum varies around
# the rim, and the field is no longer a gradient.
#
# Equation: the steady section equation. For swirl = 0, Clairaut's integral gives `exact`.
#
# Run: hamjac solve problems/geodesics.yaml -o geodesics.h5
#      hamjac check problems/geodesics.yaml
#
# Look for: `exact` satisfies the equation and is a cocycle. With -set swirl=0.1 it is neither, and the solve's error
# against it shows how far the field has moved.
description: A field of geodesics through the waist of a catenoid.
parameters: {c: 0.6, swirl: 0}
definitions:
  turning: c + swirl*sin(phi)
  descent: -sqrt(cosh(u)^2 - turning^2)
coordinates:
  u: {range: [-1, 1], points: 65}
  phi: {range: [0, 2*pi], points: 64, periodic: true}
system:
  hamiltonian: (p_u^2 + p_phi^2)/(2*cosh(u)^2)
equation: section
boundary:
  u_max: {p_u: descent, p_phi: turning}
exact: {p_u: descent, p_phi: turning}
conserved: {energy: H, clairaut: p_phi}
