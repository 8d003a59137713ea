# Air3D: two aircraft fly at the same speed, and each turns at a rate of at most 1. (x, y) and psi are the place and
# the heading of the pursuer as the evader sees them. The pursuer wins if it comes within the radius.
#
# Equation: the scalar equation dS/dt + H = 0, backward from S = distance - radius. H is the rate of change of S under
# the best turns of both, and is not convex. As a tube, S never rises: capture at any time counts.
#
# Run: mpirun -n 2 hamjac solve problems/air3d.yaml -snapshots 7 -o air3d.h5
#
# Look for: the set S <= 0, from which the evader cannot escape, grows from a cylinder into a twisted bulge. Head on
# (psi = pi) it reaches x = 17.7; on parallel courses (psi = 0) it stays the disc. evader_turn is the turn that keeps
# the most distance. The run names the faces through which characteristics enter.
description: Two aircraft, one evading the other. S <= 0 where capture cannot be avoided within time T.
parameters: {speed: 5, radius: 5, T: 2.8}
coordinates:
  x: {range: [-6, 20], points: 53}
  y: {range: [-10, 10], points: 41}
  psi: {range: [0, 2*pi], points: 64, periodic: true}
time: {range: [0, -T]}
definitions:
  gain_by_turning: y*p_x - x*p_y - p_psi
system:
  hamiltonian: speed*((cos(psi) - 1)*p_x + sin(psi)*p_y) + abs(gain_by_turning) - abs(p_psi)
equation: scalar
tube: true
initial:
  S: hypot(x, y) - radius
outputs: {evader_turn: sign(gain_by_turning)}
