// The `system` of a problem file: its algebroid, its Hamiltonian or Lagrangian, its constraints and its forces.
#include "formula/calculus.h"
#include "problem/reader.h"

static HjEntry Find(const HjProblemReader *reader, const char *key) {
  return HjItemFind(reader->system_entry.value, key);
}

// Identities are decided at sample points, so a formula that is finite at none of them must not get that far.
static PetscErrorCode ReadSampled(HjProblemReader *reader, const HjItem *item, const char *what, int allowed,
                                  HjFormula *formula) {
  PetscFunctionBeginUser;
  PetscCall(HjNamesReadFormula(&reader->names, item, what, allowed, formula));
  HjRequire(HjSamplesGetSigns(&reader->samples, *formula), item,
            "%s is not finite anywhere in the box; check the parameters and the ranges", what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A mapping from the names of coordinates or directions to formulas.
typedef struct {
  const char *what, *example, *noun;
  int count;
  const char *const *keys;
  int allowed;
} Components;

static PetscErrorCode ReadComponents(HjProblemReader *reader, HjEntry entry, const Components *form,
                                     HjFormula formulas[]) {
  PetscFunctionBeginUser;
  PetscCall(HjEntryRequireMapping(entry, form->example));
  for (int i = 0; i < entry.value->count; i++) {
    const HjEntry component = entry.value->entries[i];
    int index;
    PetscCall(HjItemChoose(component.key, form->noun, form->count, form->keys, &index));
    PetscCall(ReadSampled(reader, component.value, form->what, form->allowed, &formulas[index]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadAnchors(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjAlgebroid *algebroid = &reader->system.algebroid;
  Components form = {"an anchor", "{x: 1, y: -x}", "coordinate", algebroid->dim, reader->coordinates, HJ_POSITION};
  const HjEntry frame = Find(reader, "frame");
  for (int a = 0; a < algebroid->rank; a++) {
    if (frame.key) PetscCall(ReadComponents(reader, frame.value->entries[a], &form, algebroid->anchors[a]));
    else algebroid->anchors[a][a] = HJ_ONE;
  }
  form.what = "the drift";
  PetscCall(ReadComponents(reader, Find(reader, "drift"), &form, algebroid->anchors[HJ_DRIFT]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *NameDirection(const HjProblemReader *reader, int a) {
  return a == HJ_DRIFT ? "drift" : reader->directions[a];
}

// Read the key "a, b".
static PetscErrorCode ReadPair(const HjProblemReader *reader, const HjItem *key, int pair[2]) {
  PetscFunctionBeginUser;
  const char *comma = strchr(key->text, ',');
  HjRequire(comma && !strchr(comma + 1, ','), key, "'%s' is not a pair of directions; write it as in e1, e2: {e3: 1}",
            key->text);
  const HjItem *halves[] = {HjItemWithText(key, key->text, comma - key->text),
                            HjItemWithText(key, comma + 1, strlen(comma + 1))};
  for (int i = 0; i < 2; i++) {
    if (strcmp(halves[i]->text, "drift") == 0) pair[i] = HJ_DRIFT;
    else PetscCall(HjItemChoose(halves[i], "direction", reader->system.algebroid.rank, reader->directions, &pair[i]));
  }
  HjRequire(pair[0] != pair[1], key, "the bracket of '%s' with itself is zero; remove it", halves[0]->text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef const HjItem *KeyTable[HJ_MAX_RANK + 1][HJ_MAX_RANK + 1];

// Under a Lagrangian every bracket must fit the anchors. Under a Hamiltonian a misfit is the skew-symmetric algebroid's
// freedom, but one with the drift is a force, and the scalar equation would drop it.
static PetscErrorCode RequireFit(const HjProblemReader *reader, HjEntry brackets, KeyTable keys) {
  PetscFunctionBeginUser;
  const HjAlgebroid *algebroid = &reader->system.algebroid;
  const bool is_lagrangian = Find(reader, "lagrangian").key,
             is_scalar = reader->problem->equation == HJ_EQUATION_SCALAR;
  for (int b = 0; b < algebroid->rank; b++) {
    for (int earlier = 0; earlier <= b; earlier++) {
      const int a = earlier == b ? HJ_DRIFT : earlier;
      if (!is_lagrangian && !(is_scalar && a == HJ_DRIFT && keys[a][b])) continue;
      HjRequire(HjAlgebroidBracketFits(algebroid, &reader->samples, a, b), keys[a][b] ? keys[a][b] : brackets.key,
                "the bracket '%s, %s' contradicts the commutator of the anchors; %s", NameDirection(reader, a),
                NameDirection(reader, b),
                is_lagrangian
                    ? "correct it (pairs not listed are zero), or leave out 'brackets' if the frame is a basis"
                    : "it acts as a force, so write it under 'forces' or use equation: section");
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadBrackets(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjAlgebroid *algebroid = &reader->system.algebroid;
  const HjEntry brackets = Find(reader, "brackets");
  if (!brackets.key) {
    const bool lacks_directions = Find(reader, "lagrangian").key && algebroid->rank < algebroid->dim;
    HjRequire(HjAlgebroidDeriveBrackets(algebroid, &reader->samples), Find(reader, "frame").value,
              "the anchors neither commute nor form a basis throughout the box, so they do not fix the brackets; %s",
              lacks_directions ? "a Lagrangian needs the forbidden directions too, so complete the frame to a basis, "
                                 "and set their velocities to 0 under 'constraints'"
                               : "add 'brackets'");
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(HjEntryRequireMapping(brackets, "{\"e1, e2\": {e3: 1}}"));
  const Components form = {"a bracket", "{e3: 1}", "direction", algebroid->rank, reader->directions, HJ_POSITION};
  KeyTable keys = {{NULL}};
  for (int i = 0; i < brackets.value->count; i++) {
    const HjEntry entry = brackets.value->entries[i];
    int pair[2];
    PetscCall(ReadPair(reader, entry.key, pair));
    const int a = pair[0], b = pair[1];
    HjRequire(!keys[a][b], entry.key,
              "the bracket '%s' is already given on line %d; keep one, as skew symmetry is implied", entry.key->text,
              keys[a][b]->line);
    keys[a][b] = keys[b][a] = entry.key;
    HjFormula components[HJ_MAX_RANK] = {HJ_ZERO};
    PetscCall(ReadComponents(reader, entry, &form, components));
    HjAlgebroidSetBracket(algebroid, a, b, components);
  }
  PetscCall(RequireFit(reader, brackets, keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadConstraints(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjSystem *system = &reader->system;
  const int rank = system->algebroid.rank;
  const HjEntry constraints = Find(reader, "constraints");
  const Components form = {"a constraint", "{v_z: y*v_x}",     "velocity",
                           rank,           reader->velocities, HJ_POSITION | HJ_NAME_VELOCITY};
  PetscCall(ReadComponents(reader, constraints, &form, system->constraints));

  for (int a = 0; a < rank; a++) {
    if (!HjItemFind(constraints.value, reader->velocities[a]).key) continue;
    system->is_dependent[a] = true;
    HjNamesFind(&reader->names, reader->momenta[a])->objection =
        HjArenaPrint(&reader->document.arena, "there is no '%s', because that direction is dependent; use '%s'",
                     reader->momenta[a], reader->velocities[a]);
    for (int b = 0; b < rank; b++)
      HjRequire(!HjDependsOn(reader->problem->graph, system->constraints[b], 1, &system->velocities[a]),
                HjItemFind(constraints.value, reader->velocities[b]).value,
                "the constraint uses '%s', which is itself dependent; constraints cannot depend on each other, so "
                "write it in the free velocities",
                reader->velocities[a]);
  }
  HjRequire(constraints.value->count < rank, constraints.key, "every velocity is constrained; leave at least one free");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadLagrangian(HjProblemReader *reader, const HjItem *item) {
  PetscFunctionBeginUser;
  PetscCall(ReadSampled(reader, item, "the Lagrangian", HJ_POSITION | HJ_NAME_VELOCITY, &reader->system.function));
  const HjFlaw flaw = HjMotionFromLagrangian(&reader->system, &reader->samples, &reader->motion);
  const char *velocity = reader->velocities[flaw.direction];
  HjRequire(
      flaw.kind != HJ_FLAW_NOT_AFFINE, HjItemFind(Find(reader, "constraints").value, velocity).value,
      "the constraint on '%s' is not affine in the free velocities; write it as a sum of terms with at most one each",
      velocity);
  HjRequire(flaw.kind != HJ_FLAW_NOT_QUADRATIC, item,
            "the Lagrangian is not of degree two in '%s'; state the system by its 'hamiltonian' instead", velocity);
  HjRequire(flaw.kind != HJ_FLAW_NOT_DEFINITE, item,
            "the mass matrix is singular or indefinite in the box, first at '%s'; give every free motion a positive "
            "kinetic energy",
            velocity);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadHamiltonian(HjProblemReader *reader, const HjItem *item) {
  PetscFunctionBeginUser;
  const int allowed = HJ_POSITION | HJ_NAME_MOMENTUM | HJ_NAME_ACTION;
  PetscCall(ReadSampled(reader, item, "the Hamiltonian", allowed, &reader->system.function));
  HjMotionFromHamiltonian(&reader->system, &reader->motion);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RequireOneForm(const HjProblemReader *reader) {
  PetscFunctionBeginUser;
  const HjItem *hamiltonian = Find(reader, "hamiltonian").key, *lagrangian = Find(reader, "lagrangian").key;
  const HjItem *constraints = Find(reader, "constraints").key, *drift = Find(reader, "drift").key;
  HjRequire(hamiltonian || lagrangian, reader->system_entry.key,
            "the system has no dynamics; add a 'hamiltonian' or a 'lagrangian'");
  HjRequire(!(hamiltonian && lagrangian), lagrangian, "the system has a 'hamiltonian' too; keep one of the two");
  HjRequire(!(hamiltonian && constraints), constraints, "'constraints' need a 'lagrangian'; state the system by one");
  HjRequire(!(lagrangian && drift), drift,
            "'drift' needs a 'hamiltonian'; under a 'lagrangian' write the motion into L or into 'constraints'");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadSystem(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  PetscCall(RequireOneForm(reader));
  HjSystem *system = &reader->system;
  const int rank = system->algebroid.rank;
  HjSamplesAdd(&reader->samples, HjNamesFind(&reader->names, "S")->formula, 0, 0);
  for (int a = 0; a < rank; a++) {
    HjSamplesAdd(&reader->samples, system->momenta[a], 0, 0);
    HjSamplesAdd(&reader->samples, system->velocities[a], 0, 0);
  }

  PetscCall(ReadAnchors(reader));
  PetscCall(ReadBrackets(reader));
  PetscCall(ReadConstraints(reader));
  const Components forces = {"a force", "{x: -K*p_x}",      "direction",
                             rank,      reader->directions, HJ_POSITION | HJ_NAME_MOMENTUM | HJ_NAME_VELOCITY};
  PetscCall(ReadComponents(reader, Find(reader, "forces"), &forces, system->forces));
  const HjEntry lagrangian = Find(reader, "lagrangian");
  if (lagrangian.key) PetscCall(ReadLagrangian(reader, lagrangian.value));
  else PetscCall(ReadHamiltonian(reader, Find(reader, "hamiltonian").value));
  PetscFunctionReturn(PETSC_SUCCESS);
}
