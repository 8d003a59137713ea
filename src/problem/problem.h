// A problem file, read, validated and turned into the formulas that the solvers need.
#pragma once

#include "base/error.h"
#include "base/sizes.h"
#include "mechanics/motion.h"

typedef enum { HJ_EQUATION_SECTION, HJ_EQUATION_SCALAR } HjEquation;

typedef struct {
  const char *name;
  HjFormula formula;
  int line; ///< In the problem file; 0 if it is not written there.
} HjNamedFormula;

typedef struct {
  const char *name;
  HjFormula variable;
  double lower, upper; ///< For time, the start and the end, in either order.
  int num_points;      ///< 0 if the file gives none.
  bool is_periodic;
  bool has_range; ///< Only HjProblemReadSystem() leaves it false; the ends are then infinite.
  bool has_poles; ///< It is the polar angle of a sphere: its range has length pi, and that of `azimuth` 2 pi.
  int azimuth;    ///< Then the index of a periodic coordinate.
  bool is_stretched;
  HjFormula stretch, stretch_variable; ///< Then a map from [0, 1] increasingly onto itself, and its `s`.
  int line;
} HjCoordinate;

/// A set in the box: where `level`, a formula in q, is <= 0. A bare comparison is already the difference of its sides.
typedef struct {
  HjFormula level;
  int line;
} HjRegion;

/// A place at which paths start.
typedef struct {
  double *point;    ///< Shape [num_coordinates], within the ranges and wrapped into periodic ones; NULL for a region.
  HjFormula region; ///< Without a point: the source is where this formula in q is <= 0.
  HjFormula value;  ///< S there, as a formula in q; at a point, in the parameters alone.
  int line;
} HjArrivalSource;

/// An array in an HDF5 file that formulas use by name.
typedef struct {
  const char *name, *dataset;
  const char *path; ///< As it can be opened: a relative one is joined to the folder of the problem file.
  HjFormula formula;
  int line;
} HjNamedField;

/// Values of the unknowns as formulas in t and q. Velocities in the file are already turned into momenta.
typedef struct {
  HjFormula *values; ///< Shape [num_unknowns]; NULL if the file gives none.
  int line;
  bool is_from_all; ///< Of a face: it was not named, so it need not have inflow.
} HjData;

/// A quantity that is integrated along a motion. Its formulas are in the variables of `mechanics.outputs`.
typedef struct {
  HjFormula variable;
  HjFormula rate;  ///< It may also use the variables of the integrals.
  HjFormula start; ///< Of the first state.
} HjIntegral;

typedef struct HjProblem_ {
  const char *path, *text, *description;
  HjGraph graph;
  int num_parameters;
  HjNamedFormula *parameters; ///< Each is an HJ_OP_PARAMETER node with its final value.

  int num_coordinates;
  HjCoordinate *coordinates;
  bool has_time;
  HjCoordinate time; ///< Its variable exists in a steady problem too, but no formula uses it there.

  int num_fields;
  HjNamedField *fields;
  struct HjField_ **field_data; ///< Shape [num_fields].

  /// The mechanics, for either equation: formulas in t, q and `motion->momenta`, and in `action` where H uses S.
  struct {
    const HjSystem *system;
    const HjMotion *motion;
    const HjSamples *samples;                       ///< For deciding identities in the box.
    const char *const *directions;                  ///< Names, shape [rank].
    const char *const *momenta, *const *velocities; ///< "p_a" and "v_a", shape [rank].
    HjFormula action;                               ///< The variable S.
    HjFormula *outputs, *conserved;                 ///< Those of the problem, in these variables.
  } mechanics;

  bool has_equation; ///< Only HjProblemReadSystem() leaves it false; the problem is then stated as a section.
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
    HjFormula friction, energy; ///< The constants k and `energy`, as formulas in the parameters.
    bool solves_energy;         ///< `energy: solve`. Then `energy` is zero.
    int num_sources, num_obstacles;
    HjArrivalSource *sources;
    HjRegion *obstacles;
    bool is_tube;
    HjData bounds[2]; ///< By HjSide: what S is kept between.
  } scalar;

  HjData initial, exact;
  HjData (*boundary)[2]; ///< Shape [num_coordinates][HjSide].

  int num_outputs;
  HjNamedFormula *outputs; ///< Formulas in t, q, the unknowns and, in a scalar problem, `gradient`.
  int num_conserved;
  HjNamedFormula *conserved; ///< In the same variables.

  /// What `trace` carries along a motion. A rotation is nine integrals.
  struct {
    int num_integrals, num_columns;
    HjIntegral *integrals;
    HjNamedFormula *columns; ///< In the variables of the rates.
  } along;

  struct HjProblemReader *reader; ///< The file's items and names, and the memory of every string and array above.
} * HjProblem;

/// Read the file on one rank and parse it on all. `settings` is NULL or "a=1,b=2*pi", which overrides parameters; the
/// last value of a name wins. Collective. Release with HjProblemDestroy().
PetscErrorCode HjProblemRead(MPI_Comm comm, const char *path, const char *settings, HjProblem *problem);

/// The same from a text that every rank holds. `path` serves in messages.
PetscErrorCode HjProblemParse(MPI_Comm comm, const char *path, const char *text, const char *settings,
                              HjProblem *problem);

/// Like HjProblemParseSystem(), with the fields that a result or a checkpoint keeps in the HDF5 file `container`.
PetscErrorCode HjProblemParseStored(MPI_Comm comm, const char *path, const char *text, const char *settings,
                                    const char *container, HjProblem *problem);

/// Like HjProblemRead(), for work without a grid: `equation`, the ranges and `initial` may be missing.
PetscErrorCode HjProblemReadSystem(MPI_Comm comm, const char *path, const char *settings, HjProblem *problem);
PetscErrorCode HjProblemParseSystem(MPI_Comm comm, const char *path, const char *text, const char *settings,
                                    HjProblem *problem);
PetscErrorCode HjProblemDestroy(HjProblem *problem);

/// "path:line:column" of the entry that starts a line, to begin a message with; for line 0, the path alone.
const char *HjProblemLocate(HjProblem problem, int line);

/// What a formula from outside the file may use besides the parameters and definitions, and how it is returned.
typedef enum {
  HJ_FORMULA_CONSTANT,
  HJ_FORMULA_POSITION, ///< t and q.
  HJ_FORMULA_SOLUTION, ///< All that an output may, and the outputs and `conserved` by name; returned like `outputs`.
  HJ_FORMULA_PHASE,    ///< The same, returned like `mechanics.outputs`.
} HjFormulaScope;

/// Read a formula in the problem's names. `option`, such as "-exclude", says in a refusal where the text came from.
/// These raise their errors on the problem's communicator, and do not communicate.
PetscErrorCode HjProblemReadFormula(HjProblem problem, const char *option, const char *text, HjFormulaScope scope,
                                    HjFormula *formula);

/// The same for a set, which is where `*level` is <= 0. A bare comparison means the set where it holds.
PetscErrorCode HjProblemReadSet(HjProblem problem, const char *option, const char *text, HjFormulaScope scope,
                                HjFormula *level);

/// Read "x=0,y=pi/2", whose names are among `names[count]`, into `values[count]`. Those not named become NaN.
PetscErrorCode HjProblemReadValues(HjProblem problem, const char *option, const char *text, int count,
                                   const char *const names[], double values[]);
