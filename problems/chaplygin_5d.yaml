# Chaplygin's ball in 5 dimensions rolls on the hyperplane normal to the last axis. The coordinates are the entries of
# its attitude a, whose columns are the body's axes, and v_wij is its angular velocity in fixed axes: da/dt = w a. The
# rotations move a within SO(5), so they generate 10 of its 25 directions.
# With asymmetry=0 the ball is homogeneous.
#
# Written by run/problems/chaplygin_nd.py 5. It has no grid, and serves check and trace.
#
# Run: hamjac check problems/chaplygin_5d.yaml
#      hamjac check problems/chaplygin_5d.yaml -set asymmetry=0,corrected=1
#
# Look for: after the truncation each spin is a momentum map (Theorem 4.1 of Hochgerner and Garcia-Naranjo). The form
# of the homogeneous ball is closed on their level sets only with corrected=1, which adds the rest of Cartan's 3-form.
description: Chaplygin's ball in 5 dimensions, for check and trace.
parameters: {m: 1, R: 1, inertia: 0.4, asymmetry: 0.1, corrected: 0}
definitions:
  speed1: (v_w12*a21 + v_w13*a31 + v_w14*a41 + v_w15*a51)^2 + (-v_w12*a11 + v_w23*a31 + v_w24*a41 + v_w25*a51)^2 + (-v_w13*a11 - v_w23*a21 + v_w34*a41 + v_w35*a51)^2 + (-v_w14*a11 - v_w24*a21 - v_w34*a31 + v_w45*a51)^2 + (-v_w15*a11 - v_w25*a21 - v_w35*a31 - v_w45*a41)^2
  speed2: (v_w12*a22 + v_w13*a32 + v_w14*a42 + v_w15*a52)^2 + (-v_w12*a12 + v_w23*a32 + v_w24*a42 + v_w25*a52)^2 + (-v_w13*a12 - v_w23*a22 + v_w34*a42 + v_w35*a52)^2 + (-v_w14*a12 - v_w24*a22 - v_w34*a32 + v_w45*a52)^2 + (-v_w15*a12 - v_w25*a22 - v_w35*a32 - v_w45*a42)^2
  speed3: (v_w12*a23 + v_w13*a33 + v_w14*a43 + v_w15*a53)^2 + (-v_w12*a13 + v_w23*a33 + v_w24*a43 + v_w25*a53)^2 + (-v_w13*a13 - v_w23*a23 + v_w34*a43 + v_w35*a53)^2 + (-v_w14*a13 - v_w24*a23 - v_w34*a33 + v_w45*a53)^2 + (-v_w15*a13 - v_w25*a23 - v_w35*a33 - v_w45*a43)^2
  speed4: (v_w12*a24 + v_w13*a34 + v_w14*a44 + v_w15*a54)^2 + (-v_w12*a14 + v_w23*a34 + v_w24*a44 + v_w25*a54)^2 + (-v_w13*a14 - v_w23*a24 + v_w34*a44 + v_w35*a54)^2 + (-v_w14*a14 - v_w24*a24 - v_w34*a34 + v_w45*a54)^2 + (-v_w15*a14 - v_w25*a24 - v_w35*a34 - v_w45*a44)^2
coordinates: [a11, a12, a13, a14, a15, a21, a22, a23, a24, a25, a31, a32, a33, a34, a35, a41, a42, a43, a44, a45, a51, a52, a53, a54, a55]
system:
  frame:
    w12: {a11: a21, a21: -a11, a12: a22, a22: -a12, a13: a23, a23: -a13, a14: a24, a24: -a14, a15: a25, a25: -a15}
    w13: {a11: a31, a31: -a11, a12: a32, a32: -a12, a13: a33, a33: -a13, a14: a34, a34: -a14, a15: a35, a35: -a15}
    w14: {a11: a41, a41: -a11, a12: a42, a42: -a12, a13: a43, a43: -a13, a14: a44, a44: -a14, a15: a45, a45: -a15}
    w15: {a11: a51, a51: -a11, a12: a52, a52: -a12, a13: a53, a53: -a13, a14: a54, a54: -a14, a15: a55, a55: -a15}
    w23: {a21: a31, a31: -a21, a22: a32, a32: -a22, a23: a33, a33: -a23, a24: a34, a34: -a24, a25: a35, a35: -a25}
    w24: {a21: a41, a41: -a21, a22: a42, a42: -a22, a23: a43, a43: -a23, a24: a44, a44: -a24, a25: a45, a45: -a25}
    w25: {a21: a51, a51: -a21, a22: a52, a52: -a22, a23: a53, a53: -a23, a24: a54, a54: -a24, a25: a55, a55: -a25}
    w34: {a31: a41, a41: -a31, a32: a42, a42: -a32, a33: a43, a43: -a33, a34: a44, a44: -a34, a35: a45, a45: -a35}
    w35: {a31: a51, a51: -a31, a32: a52, a52: -a32, a33: a53, a53: -a33, a34: a54, a54: -a34, a35: a55, a55: -a35}
    w45: {a41: a51, a51: -a41, a42: a52, a52: -a42, a43: a53, a53: -a43, a44: a54, a54: -a44, a45: a55, a55: -a45}
    u1: {}
    u2: {}
    u3: {}
    u4: {}
  brackets:
    w12, w13: {w23: 1}
    w12, w14: {w24: 1}
    w12, w15: {w25: 1}
    w12, w23: {w13: -1}
    w12, w24: {w14: -1}
    w12, w25: {w15: -1}
    w13, w14: {w34: 1}
    w13, w15: {w35: 1}
    w13, w23: {w12: 1}
    w13, w34: {w14: -1}
    w13, w35: {w15: -1}
    w14, w15: {w45: 1}
    w14, w24: {w12: 1}
    w14, w34: {w13: 1}
    w14, w45: {w15: -1}
    w15, w25: {w12: 1}
    w15, w35: {w13: 1}
    w15, w45: {w14: 1}
    w23, w24: {w34: 1}
    w23, w25: {w35: 1}
    w23, w34: {w24: -1}
    w23, w35: {w25: -1}
    w24, w25: {w45: 1}
    w24, w34: {w23: 1}
    w24, w45: {w25: -1}
    w25, w35: {w23: 1}
    w25, w45: {w24: 1}
    w34, w35: {w45: 1}
    w34, w45: {w35: -1}
    w35, w45: {w34: 1}
  lagrangian: inertia*(v_w12^2 + v_w13^2 + v_w14^2 + v_w15^2 + v_w23^2 + v_w24^2 + v_w25^2 + v_w34^2 + v_w35^2 + v_w45^2)/2
    + asymmetry*(1*speed1 + 2*speed2 + 3*speed3 + 4*speed4)/2
    + m*(v_u1^2 + v_u2^2 + v_u3^2 + v_u4^2)/2
  constraints:
    v_u1: R*v_w15
    v_u2: R*v_w25
    v_u3: R*v_w35
    v_u4: R*v_w45
gauge:
  w12, w13, w23: corrected*m*R^2
  w12, w14, w24: corrected*m*R^2
  w12, w15, w25: m*R^2
  w13, w14, w34: corrected*m*R^2
  w13, w15, w35: m*R^2
  w14, w15, w45: m*R^2
  w23, w24, w34: corrected*m*R^2
  w23, w25, w35: m*R^2
  w24, w25, w45: m*R^2
  w34, w35, w45: m*R^2
conserved:
  energy: H
  spin12: p_w12
  spin13: p_w13
  spin14: p_w14
  spin23: p_w23
  spin24: p_w24
  spin34: p_w34
