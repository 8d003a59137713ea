"""Reading a figure back: where its frame is, and what is drawn at a point of its axes."""

import numpy as np
from PIL import Image

# A plane front that a wall stops between two columns of nodes.
WALLED = """\
coordinates:
  x: {range: [0, 1], points: 33}
  y: {range: [0, 1], points: 17}
system: {hamiltonian: (p_x^2 + p_y^2)/2}
equation: scalar
energy: 1/2
boundary: {x_min: {S: 0}}
obstacles: [abs(x - 0.6) - 0.085]
outputs: {speed: v_x}
"""


def find_first_two_lines(is_black):
    """The middles of the first two runs of rows that are black for over a third of the picture."""
    [rows] = np.nonzero(is_black.mean(axis=1) > 0.35)
    return [run.mean() for run in np.split(rows, np.nonzero(np.diff(rows) > 1)[0] + 1)[:2]]


class Picture:
    """A PNG whose frame spans the given ranges."""

    def __init__(self, path, x_range, y_range):
        self.pixels = np.asarray(Image.open(path).convert("RGB"), dtype=float)
        is_black = self.pixels.max(axis=2) < 40
        self.left, self.right = find_first_two_lines(is_black.T)
        self.top, self.bottom = find_first_two_lines(is_black)
        self.x_range, self.y_range = x_range, y_range

    def get_colours(self, x, y):
        columns = np.interp(x, self.x_range, [self.left, self.right])
        rows = np.interp(y, self.y_range, [self.bottom, self.top])
        return self.pixels[np.rint(rows).astype(int), np.rint(columns).astype(int)]

    def get_brightness(self, x, y):
        return self.get_colours(x, y) @ [0.3, 0.59, 0.11]

    def get_inside(self):
        """The pixels within the frame, and their x and y."""
        rows, columns = np.mgrid[int(self.top) + 4 : int(self.bottom) - 3, int(self.left) + 4 : int(self.right) - 3]
        x = np.interp(columns, [self.left, self.right], self.x_range)
        y = np.interp(rows, [self.top, self.bottom], self.y_range[::-1])
        return self.pixels[rows, columns], x, y

    def find(self, channel):
        """The x and y of the pixels that are clearly red (0) or blue (2)."""
        pixels, x, y = self.get_inside()
        is_found = pixels[..., channel] - np.delete(pixels, channel, axis=2).max(axis=2) > (120 if channel == 0 else 60)
        return x[is_found], y[is_found]
