# The time to walk at unit speed from (-1, 0) to every point of a yard with a round pond, a fence of no thickness and a
# closed pen.
#
# Equation: the eikonal equation |grad S| = 1, with S = 0 at the source. No path crosses an obstacle or leaves the box.
#
# Run: hamjac solve problems/obstacles.yaml -o obstacles.h5
#
# Look for: fronts that bend around the pond and meet behind it in a kink, a jump across the fence, and +inf in the pond
# and in the pen. The time at (1, 0) tends to sqrt(3) + pi/6 = 2.2556 as the grid is refined.
description: Travel time from a point, around a pond and a fence.
parameters: {radius: 1/2}
coordinates:
  x: {range: [-1.5, 1.5], points: 193}
  y: {range: [-1.5, 1.5], points: 193}
system:
  hamiltonian: hypot(p_x, p_y)
equation: scalar
energy: 1
sources:
  - {at: [-1, 0], S: 0}
obstacles:
  - hypot(x, y) - radius
  - max(abs(x - 0.2), 0.8 - y)
  - abs(hypot(x + 0.6, y + 1.1) - 0.25)
