description: Air3D with an evader that also speeds up and brakes. S <= 0 where capture cannot be avoided within time T.
parameters: {speed: 5, acceleration: 2, radius: 5, T: 0.5}
coordinates:
  x: {range: [-6, 20], points: 31}
  y: {range: [-10, 10], points: 31}
  psi: {range: [0, 2*pi], points: 31, periodic: true}
  u: {range: [3, 7], points: 31} # The evader's speed.
time: {range: [0, -T]}
system:
  hamiltonian: >-
    (speed*cos(psi) - u)*p_x + speed*sin(psi)*p_y
    + abs(y*p_x - x*p_y - p_psi) + acceleration*abs(p_u) - abs(p_psi)
equation: scalar
tube: true
initial:
  S: hypot(x, y) - radius
