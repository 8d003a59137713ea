// The ODE of a traced path, as formulas.
//
// A phase point holds, row by row: t, the coordinates, the momenta, S, the work, and the integrals of `along`. The
// state that is integrated is the same, but for a sphere: its two angles give way to a unit vector, which knows no
// poles.
#pragma once

#include "formula/evaluate.h"
#include "readout/stored.h"

enum { HJ_ROW_TIME, HJ_ROW_COORDINATES };

/// Rows of a state. The angles' own rows hold the vector's first two components.
typedef struct {
  int polar, azimuth;
  int height;     ///< The third component; 0 if the angles are integrated as they are.
  int winding;    ///< The azimuth after the last step, which keeps it continuous.
  int momenta[3]; ///< Those of the angles, and one more, hold a vector too. 0 in another frame, such as a body's axes.
  double north;   ///< The lower end of the polar angle.
} HjSphere;

typedef struct {
  HjProblem problem;
  int dim, num_momenta;
  int momenta, action, work, integrals; ///< The first row of each part.
  int num_variables, size;              ///< The rows of a phase point, and of a state.
  HjFormula *variables;                 ///< Shape [num_variables].
  HjFormula *rates;                     ///< Of the state, in `variables`. That of the work is the dissipation term.
  HjFormula *state;                     ///< Variables, shape [size].
  HjFormula *phase, *free_rates;        ///< The phase point and the rates in those.
  HjEvaluator unpacker;
  HjFormula energy; ///< On the right of the scalar equation.
  int num_spheres;
  HjSphere spheres[HJ_MAX_RANK / 2];
} HjDynamics;

/// `stored` is the result that will supply the momenta, or NULL. Release with HjDynamicsDestroy().
PetscErrorCode HjDynamicsCreate(HjProblem problem, const HjStored *stored, HjDynamics *dynamics);
PetscErrorCode HjDynamicsDestroy(HjDynamics *dynamics);

/// The phase points of `count` states.
void HjDynamicsUnpack(const HjDynamics *dynamics, int count, const double *const state[], double *const phase[]);

/// Set the coordinates of one `state[size]`.
void HjDynamicsPlace(const HjDynamics *dynamics, const double coordinates[], double state[]);

/// Set the momenta and S of one `state[size]` to those of a phase point.
void HjDynamicsLaunch(const HjDynamics *dynamics, const double phase[], double state[]);

/// Note the azimuths of an accepted `state[size]`. Returns a sphere at whose pole it is or has just been, or NULL.
const HjSphere *HjDynamicsWind(const HjDynamics *dynamics, double state[]);

/// The name of a row up to that of S.
const char *HjDynamicsGetName(const HjDynamics *dynamics, int row);
