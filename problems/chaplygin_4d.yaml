# Chaplygin's ball in 4 dimensions rolls on the hyperplane normal to the last axis. The coordinates are the entries of
# its attitude a, whose columns are the body's axes, and v_wij is its angular velocity in fixed axes: da/dt = w a. The
# rotations move a within SO(4), so they generate 6 of its 16 directions.
# With asymmetry=0 the ball is homogeneous.
#
# Written by run/problems/chaplygin_nd.py 4. It has no grid, and serves check and trace.
#
# Run: hamjac check problems/chaplygin_4d.yaml
#      hamjac check problems/chaplygin_4d.yaml -set asymmetry=0,corrected=1
#
# Look for: after the truncation each spin is a momentum map (Theorem 4.1 of Hochgerner and Garcia-Naranjo). The form
# of the homogeneous ball is closed on their level sets only with corrected=1, which adds the rest of Cartan's 3-form.
description: Chaplygin's ball in 4 dimensions, for check and trace.
parameters: {m: 1, R: 1, inertia: 0.4, asymmetry: 0.1, corrected: 0}
definitions:
  speed1: (v_w12*a21 + v_w13*a31 + v_w14*a41)^2 + (-v_w12*a11 + v_w23*a31 + v_w24*a41)^2 + (-v_w13*a11 - v_w23*a21 + v_w34*a41)^2 + (-v_w14*a11 - v_w24*a21 - v_w34*a31)^2
  speed2: (v_w12*a22 + v_w13*a32 + v_w14*a42)^2 + (-v_w12*a12 + v_w23*a32 + v_w24*a42)^2 + (-v_w13*a12 - v_w23*a22 + v_w34*a42)^2 + (-v_w14*a12 - v_w24*a22 - v_w34*a32)^2
  speed3: (v_w12*a23 + v_w13*a33 + v_w14*a43)^2 + (-v_w12*a13 + v_w23*a33 + v_w24*a43)^2 + (-v_w13*a13 - v_w23*a23 + v_w34*a43)^2 + (-v_w14*a13 - v_w24*a23 - v_w34*a33)^2
coordinates: [a11, a12, a13, a14, a21, a22, a23, a24, a31, a32, a33, a34, a41, a42, a43, a44]
system:
  frame:
    w12: {a11: a21, a21: -a11, a12: a22, a22: -a12, a13: a23, a23: -a13, a14: a24, a24: -a14}
    w13: {a11: a31, a31: -a11, a12: a32, a32: -a12, a13: a33, a33: -a13, a14: a34, a34: -a14}
    w14: {a11: a41, a41: -a11, a12: a42, a42: -a12, a13: a43, a43: -a13, a14: a44, a44: -a14}
    w23: {a21: a31, a31: -a21, a22: a32, a32: -a22, a23: a33, a33: -a23, a24: a34, a34: -a24}
    w24: {a21: a41, a41: -a21, a22: a42, a42: -a22, a23: a43, a43: -a23, a24: a44, a44: -a24}
    w34: {a31: a41, a41: -a31, a32: a42, a42: -a32, a33: a43, a43: -a33, a34: a44, a44: -a34}
    u1: {}
    u2: {}
    u3: {}
  brackets:
    w12, w13: {w23: 1}
    w12, w14: {w24: 1}
    w12, w23: {w13: -1}
    w12, w24: {w14: -1}
    w13, w14: {w34: 1}
    w13, w23: {w12: 1}
    w13, w34: {w14: -1}
    w14, w24: {w12: 1}
    w14, w34: {w13: 1}
    w23, w24: {w34: 1}
    w23, w34: {w24: -1}
    w24, w34: {w23: 1}
  lagrangian: inertia*(v_w12^2 + v_w13^2 + v_w14^2 + v_w23^2 + v_w24^2 + v_w34^2)/2
    + asymmetry*(1*speed1 + 2*speed2 + 3*speed3)/2
    + m*(v_u1^2 + v_u2^2 + v_u3^2)/2
  constraints:
    v_u1: R*v_w14
    v_u2: R*v_w24
    v_u3: R*v_w34
gauge:
  w12, w13, w23: corrected*m*R^2
  w12, w14, w24: m*R^2
  w13, w14, w34: m*R^2
  w23, w24, w34: m*R^2
conserved:
  energy: H
  spin12: p_w12
  spin13: p_w13
  spin23: p_w23
