// The state that the steps of reading a problem share, and those steps in their order.
#pragma once

#include "mechanics/motion.h"
#include "problem/names.h"
#include "problem/problem.h"

typedef struct HjProblemReader {
  HjProblem problem;
  bool needs_grid;       ///< Whether the equation, the ranges and the initial values are required.
  const char *container; ///< The file with copies of the fields, or NULL to read those that the problem names.
  HjDocument document;
  const HjItem *root;
  const HjItem *axes; ///< `coordinates`, as a mapping even where the file lists only their names.
  HjEntry system_entry;
  HjNames names;
  HjSamples samples;
  const char *coordinates[HJ_MAX_RANK], *directions[HJ_MAX_RANK];
  const char *momenta[HJ_MAX_RANK], *velocities[HJ_MAX_RANK]; ///< "p_a" and "v_a" of every direction.
  HjSystem system;
  HjMotion motion;
} HjProblemReader;

/// Zeroed items that last as long as the problem, as do those of the document and their texts.
#define HjProblemReaderNew(reader, count, pointer) HjArenaNew(&(reader)->document.arena, count, pointer)

/// Every name, so that the order of the file does not matter. (declarations.c)
PetscErrorCode HjReadDeclarations(HjProblemReader *reader);

/// `parameters`, with the settings of HjProblemRead(). (parameters.c)
PetscErrorCode HjReadParameters(HjProblemReader *reader, const char *settings);

/// `coordinates` and `time`. (domain.c)
PetscErrorCode HjReadDomain(HjProblemReader *reader);

/// `fields`. (fields.c)
PetscErrorCode HjReadFields(HjProblemReader *reader);

/// `system`, up to Hamilton's equations. (system.c)
PetscErrorCode HjReadSystem(HjProblemReader *reader);

/// The unknowns and the equation for them, with `energy`. (equation.c)
PetscErrorCode HjReadEquation(HjProblemReader *reader);

/// `initial`, `boundary` and `exact`. (data.c)
PetscErrorCode HjReadData(HjProblemReader *reader);

/// `bounds` and `tube`. (bounds.c)
PetscErrorCode HjReadBounds(HjProblemReader *reader);

/// `sources` and `obstacles`, and the keys that `energy: solve` excludes. (sources.c)
PetscErrorCode HjReadSources(HjProblemReader *reader);

/// `outputs`, `conserved` and the definitions that nothing has used. (outputs.c)
PetscErrorCode HjReadOutputs(HjProblemReader *reader);

/// Refuse `formulas[count]`, which `item` states, if they differ at the two ends of a periodic axis. (periodic.c)
PetscErrorCode HjRequirePeriodic(const HjProblemReader *reader, const HjItem *item, const char *what, int count,
                                 const HjFormula formulas[]);

/// The same for Hamilton's equations. (periodic.c)
PetscErrorCode HjRequirePeriodicMotion(const HjProblemReader *reader);

/// `along`. (along.c)
PetscErrorCode HjReadAlong(HjProblemReader *reader);

/// A formula of the solution in the variables of `mechanics.outputs`, and such a one in those of `outputs`. (outputs.c)
HjFormula HjProblemReaderInMomenta(const HjProblemReader *reader, HjFormula formula);
HjFormula HjProblemReaderInUnknowns(const HjProblemReader *reader, HjFormula formula);
