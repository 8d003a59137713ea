// A map from a system to a reduced one, and whether it is a Hamiltonian morphism.
#pragma once

#include "analysis/geometry/laws.h"

typedef struct {
  HjGeometry *full, reduced;
  HjPhaseVector images; ///< Each variable of the reduced system's trial, as a formula in those of the full one's.

  HjIdentityTest is_linear; ///< Coordinates go to coordinates, and each fibre of momenta goes affinely to one.
  HjIdentityTest keeps_bracket, keeps_energy, keeps_motion;
  HjVerdict is_morphism;
  bool has_lifted_exact; ///< Whether the reduced problem has `exact`, and the map gives it a single preimage.
  HjExactness lifted_exact;
} HjMorphism;

/// Parse the reduced problem again, with those of the full one's `settings` whose parameters it has too.
PetscErrorCode HjShareSettings(HjProblem full, const char *settings, HjProblem *reduced);

/// Read the map from the key `reduction` of the full problem. A variable that it does not name is the one of the same
/// name. Release with free(), also after a failure.
PetscErrorCode HjMorphismCreate(HjGeometry *full, HjProblem reduced, HjMorphism **morphism);

void HjMorphismDecide(HjMorphism *morphism);

/// The `momenta[rank]` that go to `reduced_momenta[rank]`; all are formulas of the full problem. Return false if the
/// map is not one to one on the fibres.
bool HjMorphismLift(const HjMorphism *morphism, const HjFormula reduced_momenta[], HjFormula momenta[]);
