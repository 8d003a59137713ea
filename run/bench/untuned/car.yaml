description: A car that steers and accelerates to reach a disc, on five axes of which the last is the shortest.
parameters: {T: 0.1}
coordinates:
  heading: {range: [0, 2*pi], points: 12, periodic: true}
  x: {range: [-3, 3], points: 11}
  speed: {range: [0, 2], points: 9}
  y: {range: [-3, 3], points: 11}
  turn: {range: [-1, 1], points: 7}
time: {range: [0, -T]}
system:
  hamiltonian: speed*(cos(heading)*p_x + sin(heading)*p_y) + turn*p_heading - abs(p_speed) - 2*abs(p_turn)
equation: scalar
tube: true
initial: {S: sqrt(0.1 + x^2 + y^2) - 1}
