// The box of a problem as a grid for `check`, and conditions in the variables of its axes.
#pragma once

#include "analysis/geometry/bracket.h"
#include "analysis/geometry/flag.h"
#include "solvers/least_squares/potential.h"

enum {
  HJ_FEWEST_CELLS = 8,
  HJ_THIN_CELLS = 2, ///< Along an axis on which the gradient does not depend.
};

/// The grid of the problem file, with t in front if the system depends on it.
typedef struct {
  MPI_Comm comm;
  int dim; ///< 0 if there is none.
  bool has_time;
  HjAxis axes[HJ_MAX_AXES];
  int variables[HJ_MAX_AXES]; ///< The index in the trial of each axis.
  bool is_asked_for;          ///< Whether refinement goes on to this grid even if coarser ones settle the question.
  bool is_stored;             ///< The same where the answer is yes, for the sake of the function.
} HjDomain;

/// `points[count]` overrides the file's points: none, one number for all coordinates, or one for each. Collective.
PetscErrorCode HjDomainSetUp(MPI_Comm comm, const HjGeometry *geometry, int count, const int points[],
                             HjDomain *domain);

/// A formula in the variables of the axes alone.
HjFormula HjDomainRestrict(const HjDomain *domain, const HjTrial *trial, HjFormula formula);

/// The conditions in the variables of the axes. Release `rows` of the result with free().
HjGradientRows HjDomainGetRows(const HjDomain *domain, const HjTrial *trial, const HjConditions *conditions);
