// A problem file, read, validated and turned into the formulas that the solvers need.
#pragma once

#include "base/error.h"
#include "base/sizes.h"
#include "formula/graph.h"

typedef enum { HJ_EQUATION_SECTION, HJ_EQUATION_SCALAR } HjEquation;

typedef struct {
  char *name;
  HjFormula formula;
  int line; ///< In the problem file; 0 if it is not written there.
} HjNamedFormula;

typedef struct {
  char *name;
  HjFormula variable;
  double lower, upper; ///< For time, the start and the end, in either order.
  int num_points;      ///< 0 if the file gives none.
  bool is_periodic;
} HjCoordinate;

/// Values of the unknowns as formulas in t and q. Velocities in the file are already turned into momenta.
typedef struct {
  HjFormula *values; ///< Shape [num_unknowns]; NULL if the file gives none.
  int line;
  bool is_from_all; ///< Of a face: it was not named, so it need not have inflow.
} HjData;

typedef struct HjProblem_ {
  char *path, *text, *description;
  HjGraph graph;
  int num_parameters;
  HjNamedFormula *parameters; ///< Each is an HJ_OP_PARAMETER node with its final value.

  int num_coordinates;
  HjCoordinate *coordinates;
  bool has_time;
  HjCoordinate time; ///< Its variable exists in a steady problem too, but no formula uses it there.

  HjEquation equation;
  int system_line;
  int num_unknowns;
  HjNamedFormula *unknowns; ///< Variables: `p_a` for each free direction, or `S`.

  /// [d/dt] p_b + flow^i d_i p_b = force_b, as formulas in t, q and the unknowns.
  struct {
    HjFormula *flow;  ///< Shape [num_coordinates].
    HjFormula *force; ///< Shape [num_unknowns].
    int num_velocities;
    HjNamedFormula *velocities; ///< `v_a` for each free direction, then for each dependent one.
    HjFormula hamiltonian;      ///< From which these come.
  } section;

  /// [dS/dt] + hamiltonian = 0, where it holds the drift, k S and the energy and is a formula in t, q, S and
  /// `gradient`.
  struct {
    HjFormula *gradient; ///< Variables for dS/dq^i, shape [num_coordinates].
    HjFormula hamiltonian;
    bool is_tube;
    HjData bounds[2]; ///< By HjSide: what S is kept between.
  } scalar;

  HjData initial, exact;
  HjData (*boundary)[2]; ///< Shape [num_coordinates][HjSide].

  int num_outputs;
  HjNamedFormula *outputs; ///< Formulas in t, q, the unknowns and, in a scalar problem, `gradient`.

  struct HjArena_ *arena; ///< Holds every string and array above.
} * HjProblem;

/// Read the file on one rank and parse it on all. `settings` is NULL or "a=1,b=2*pi", which overrides parameters; the
/// last value of a name wins. Collective. Release with HjProblemDestroy().
PetscErrorCode HjProblemRead(MPI_Comm comm, const char *path, const char *settings, HjProblem *problem);

/// The same from a text that every rank holds. `path` serves in messages.
PetscErrorCode HjProblemParse(MPI_Comm comm, const char *path, const char *text, const char *settings,
                              HjProblem *problem);
PetscErrorCode HjProblemDestroy(HjProblem *problem);
