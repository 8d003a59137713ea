// A skew-symmetric algebroid with a cocycle: directions e_a and e_0, their anchors and their brackets.
#pragma once

#include "mechanics/samples.h"

/// The index of e_0, whose anchor is d/dt + drift, among the directions.
enum { HJ_DRIFT = HJ_MAX_RANK };

/// Every entry is a formula in t and q. Zeroed memory has no drift and no brackets.
typedef struct {
  HjGraph graph;
  int dim, rank; ///< The number of coordinates, and of directions besides e_0.
  HjFormula time, coordinates[HJ_MAX_RANK];
  HjFormula anchors[HJ_MAX_RANK + 1][HJ_MAX_RANK];                   ///< rho_a^i, shape [a][i].
  HjFormula brackets[HJ_MAX_RANK + 1][HJ_MAX_RANK + 1][HJ_MAX_RANK]; ///< C_ab^c, shape [a][b][c].
} HjAlgebroid;

/// A combination of the directions, with formulas as components.
typedef struct {
  HjFormula components[HJ_MAX_RANK];
  bool has_drift; ///< Whether e_0 is added, as it is in a velocity.
} HjVector;

/// Set [e_a, e_b] to `components[rank]`, and [e_b, e_a] to the opposite.
void HjAlgebroidSetBracket(HjAlgebroid *algebroid, int a, int b, const HjFormula components[]);

/// Take the commutators of the anchors as brackets. Return false if they neither vanish nor have a basis to be written
/// in.
bool HjAlgebroidDeriveBrackets(HjAlgebroid *algebroid, const HjSamples *samples);

/// Whether the anchor of [e_a, e_b] is the commutator of the anchors.
bool HjAlgebroidBracketFits(const HjAlgebroid *algebroid, const HjSamples *samples, int a, int b);

/// The vector e_a.
HjVector HjDirection(int a);

/// The components `field[dim]` of a vector's anchor along the coordinates.
void HjAnchor(const HjAlgebroid *algebroid, const HjVector *vector, HjFormula field[]);

/// The derivative of a formula along a vector's anchor, with every variable but t and q held fixed.
HjFormula HjDerivativeAlong(const HjAlgebroid *algebroid, const HjVector *vector, HjFormula formula);

/// The bracket of two vectors is a sum of three: x(y), -y(x), and the part that the structure functions give.
enum { HJ_BRACKET_TERMS = 3 };
void HjBracketTerms(const HjAlgebroid *algebroid, const HjVector *x, const HjVector *y, HjVector terms[]);
HjVector HjBracket(const HjAlgebroid *algebroid, const HjVector *x, const HjVector *y);
