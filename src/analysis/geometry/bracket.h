// The algebroid of the free directions, as the almost Poisson bracket that it gives to functions of q and p.
#pragma once

#include "analysis/geometry/bivector.h"
#include "mechanics/linear.h"

typedef struct {
  HjProblem problem;
  HjGraph graph;
  int dim, rank;
  HjTrial trial;
  HjBivector given;
  HjFormula velocities[HJ_MAX_RANK]; ///< dH/dp_a.
  HjFormula forces[HJ_MAX_RANK];     ///< The applied ones, and -p_a dH/dS.
  HjPhaseVector flow;                ///< Hamilton's equations.
  bool is_autonomous;

  bool is_quadratic;    ///< Whether H has degree two in p.
  HjMatrix cometric;    ///< Then its Hessian G^ab.
  bool has_metric;      ///< Whether that is positive definite.
  HjMatrix orthonormal; ///< Then the rows are an orthonormal frame; otherwise it is the identity.
} HjGeometry;

void HjGeometrySetUp(HjProblem problem, HjGeometry *geometry);

/// The name of a free direction, or "drift".
const char *HjGeometryGetDirection(const HjGeometry *geometry, int a);

/// The sine of the angle from the first pole.
HjFormula HjPolarSine(HjGraph graph, const HjCoordinate *polar);

/// rho_a as a vector of phase space; that of e_0 has d/dt.
HjPhaseVector HjGeometryGetAnchor(const HjGeometry *geometry, int a);

/// C_ab^c, shape [c][a][b], followed by C_ab^* at c = rank. NULL if memory runs out. Release with free().
HjBivector *HjGeometryGetStructure(const HjGeometry *geometry, const HjBivector *bivector);

/// Add the component Lambda_abc of a 3-form, and those that skew symmetry implies. The motion stays as it is.
void HjGeometryTruncate(const HjGeometry *geometry, const int triple[3], HjFormula component, HjBivector *bivector);

/// A covector with drawn components along the momenta and, if `has_positions`, along the coordinates.
HjPhaseVector HjGeometryDrawCovector(HjGeometry *geometry, bool has_positions);
