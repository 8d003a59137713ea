# A game in six dimensions: one rocket chases another in empty space. r = (x, y, z) and c = (u, v, w) are their
# relative place and velocity. Each points its engine anywhere, and the pursuer's gives the greater acceleration. The
# pursuer wins if it comes within the radius.
#
# Equation: the scalar equation dS/dt + H = 0 as a tube, backward from S = |r| - radius, with
#   H = c . dS/dr - (pursuer - evader) |dS/dc|
#
# Run: mpirun -n 2 hamjac solve problems/rockets.yaml -o rockets.h5
#
# Look for: the set S <= 0, from which the evader cannot escape, stretches against the velocity. S is the least over
# 0 <= s <= T of max(|r + c s| - (pursuer - evader) s^2/2, 0) - radius. Near S = 0, eleven nodes per axis meet that to
# about 0.003 on average, where the spacing is 0.6.
description: A rocket chasing another in space. S <= 0 where capture cannot be avoided within time T.
parameters: {pursuer: 2, evader: 1, radius: 1.5, T: 0.6}
coordinates:
  x: {range: [-3, 3], points: 11}
  y: {range: [-3, 3], points: 11}
  z: {range: [-3, 3], points: 11}
  u: {range: [-1, 1], points: 11}
  v: {range: [-1, 1], points: 11}
  w: {range: [-1, 1], points: 11}
time: {range: [0, -T]}
system:
  hamiltonian: u*p_x + v*p_y + w*p_z - (pursuer - evader)*hypot(p_u, p_v, p_w)
equation: scalar
tube: true
initial:
  S: hypot(x, y, z) - radius
