coordinates: [x, y]
system:
  lagrangian: v_x^2 + v_y^2
  constraints: {v_y: t*v_x}
conserved: {E: H}
along: {d: {rate: v_x, start: 1}, R: {body_rate: [0, 0, v_x]}, u: R11*d}
