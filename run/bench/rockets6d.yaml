description: >-
  Two rockets in space, by relative position and velocity. The evader points one engine anywhere, and the pursuer has
  a thruster along each axis. S <= 0 where capture cannot be avoided within time T.
parameters: {engine: 1.3, thruster: 1, radius: 1.5, T: 0.2}
coordinates:
  x: {range: [-3, 3], points: 13}
  y: {range: [-3, 3], points: 13}
  z: {range: [-3, 3], points: 13}
  u: {range: [-2, 2], points: 13}
  v: {range: [-2, 2], points: 13}
  w: {range: [-2, 2], points: 13}
time: {range: [0, -T]}
system:
  hamiltonian: u*p_x + v*p_y + w*p_z + engine*hypot(p_u, p_v, p_w) - thruster*(abs(p_u) + abs(p_v) + abs(p_w))
equation: scalar
tube: true
initial:
  S: hypot(x, y, z) - radius
