// Givens rotations of a few rows a.g + b, in place.
#pragma once

/// Rotate `rows[num_rows][dim + 1]` so that each starts further right than the one before, which keeps the sum of the
/// squares of a.g + b. Those that have an a come first, and `*rank` counts them. Return the size of the rest, which no
/// g can lessen. If that is a single row, it has the sign of the determinant of all.
double HjRotateRows(int num_rows, int dim, double rows[], int *rank);

/// Make a regular `triangle[dim][dim + 1]` of such rows diagonal, with the same solution. A fit to those is Poisson's
/// equation with its anisotropy along the axes, where multigrid copes with any amount.
void HjDecoupleRows(int dim, double triangle[]);
