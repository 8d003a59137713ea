"""The steady section of problems/cylinder.yaml, from the closed form of its characteristics.

A particle that leaves the rim x = 0 at the angle a has, after the time s,

    p_x     = P_x(a) exp(-K1 s) - m g F(K1, s)        x     = (P_x(a) F(K1, s) - m g (s - F(K1, s))/K1)/m
    p_theta = P_theta(a) exp(-K2 s)                   theta = a + P_theta(a) F(K2, s)/(m r^2)

where F(K, s) = (1 - exp(-K s))/K, and P is the data on the rim. Newton's method finds (s, a) for a point (x, theta).
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def cylinder_momenta(
    x: Array, theta: Array, m: float = 1, r: float = 1, g: float = 1, K1: float = 0.5, K2: float = 0.2
) -> tuple[Array, Array]:
    """p_x and p_theta at points whose coordinates broadcast together. K1 and K2 must not be zero."""
    x, theta = np.broadcast_arrays(x, theta)
    time, angle = np.zeros(x.shape), np.array(theta, dtype=np.float64)
    inertia = m * r**2
    for _ in range(50):
        rim_x, rim_theta = -1 - 0.3 * np.cos(angle), 0.5 + 0.25 * np.sin(angle)
        fade_x, fade_theta = -np.expm1(-K1 * time) / K1, -np.expm1(-K2 * time) / K2
        p_x, p_theta = rim_x * np.exp(-K1 * time) - m * g * fade_x, rim_theta * np.exp(-K2 * time)

        miss_x = rim_x * fade_x / m - g * (time - fade_x) / K1 - x
        miss_theta = angle + rim_theta * fade_theta / inertia - theta
        if max(np.abs(miss_x).max(), np.abs(miss_theta).max()) < 1e-14 * (1 + np.abs(theta).max() + np.abs(x).max()):
            return p_x, p_theta

        x_by_time, x_by_angle = p_x / m, 0.3 * np.sin(angle) * fade_x / m
        theta_by_time, theta_by_angle = p_theta / inertia, 1 + 0.25 * np.cos(angle) * fade_theta / inertia
        determinant = x_by_time * theta_by_angle - x_by_angle * theta_by_time
        time = time - (theta_by_angle * miss_x - x_by_angle * miss_theta) / determinant
        angle = angle - (x_by_time * miss_theta - theta_by_time * miss_x) / determinant
    raise ArithmeticError("no characteristic was found through some of the points")
