# The effective Hamiltonian of the pendulum: the energy of the motion whose momentum has the mean P over a turn.
#
# Equation: the cell problem (P + dS/dx)^2/2 + cos(2 pi x) = energy, for the energy and a periodic S of zero mean.
#
# Run: hamjac solve problems/pendulum.yaml -set P=1.5 -o pendulum.h5
#
# Look for: the energy, which is 1.244637640628, 2.063795422862 and 4.527886154984 at P = 1.5, 2 and 3. The pendulum
# then turns over, and S is smooth. For |P| <= 4/pi the energy stays at 1, that of the upright rest: this is the flat
# part, where the momentum follows the separatrix and changes its sign at a kink of S.
description: The effective Hamiltonian of the pendulum at mean momentum P.
parameters: {P: 2}
coordinates:
  x: {range: [0, 1], points: 256, periodic: true}
system:
  hamiltonian: (P + p_x)^2/2 + cos(2*pi*x)
equation: scalar
energy: solve
outputs:
  momentum: P + p_x
