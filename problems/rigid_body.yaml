# The free rigid body with the moments of inertia I1, I2, I3. Its algebroid is the Lie algebra so(3), with no coordinates
# at all, and Hamilton's equations are Euler's. It has no grid, and serves check and trace.
#
# Run: hamjac check problems/rigid_body.yaml
#      hamjac trace problems/rigid_body.yaml -from v_w1=0.01,v_w2=1,v_w3=0.01 -until 40
#
# Look for: a spin about the middle axis turns over again and again, while the energy and the momentum stay.
description: The free rigid body, for check and trace.
parameters: {I1: 1, I2: 2, I3: 3}
system:
  frame: {w1: {}, w2: {}, w3: {}}
  brackets:
    w1, w2: {w3: 1}
    w2, w3: {w1: 1}
    w3, w1: {w2: 1}
  lagrangian: (I1*v_w1^2 + I2*v_w2^2 + I3*v_w3^2)/2
conserved:
  energy: H
  momentum_squared: p_w1^2 + p_w2^2 + p_w3^2
along:
  A: {body_rate: [v_w1, v_w2, v_w3]}
