#include "analysis/geometry/gauge.h"

#include "problem/reader.h"

// Read the key "a, b, c".
static PetscErrorCode ReadTriple(const HjGeometry *geometry, const HjItem *key, int triple[3]) {
  PetscFunctionBeginUser;
  const char *directions[HJ_MAX_RANK], *rest = key->text;
  for (int a = 0; a < geometry->rank; a++) directions[a] = HjGeometryGetDirection(geometry, a);
  for (int k = 0; k < 3; k++) {
    const size_t length = strcspn(rest, ",");
    HjRequire((rest[length] == ',') == (k < 2), key,
              "'%s' is not a triple of directions; write it as in e1, e2, e3: -m*R^2", key->text);
    PetscCall(
        HjItemChoose(HjItemWithText(key, rest, length), "free direction", geometry->rank, directions, &triple[k]));
    rest += length + (k < 2);
  }
  HjRequire(triple[0] != triple[1] && triple[1] != triple[2] && triple[2] != triple[0], key,
            "a 3-form is zero on '%s', which repeats a direction; remove it", key->text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadGauge(const HjGeometry *geometry, HjBivector *truncated, bool *is_stated) {
  PetscFunctionBeginUser;
  HjProblemReader *reader = geometry->problem->reader;
  const HjEntry gauge = HjItemFind(reader->root, "gauge");
  *is_stated = gauge.key;
  *truncated = geometry->given;
  PetscCall(HjEntryRequireMapping(gauge, "{\"e1, e2, e3\": -m*R^2}"));
  uint64_t *sets;
  PetscCall(HjProblemReaderNew(reader, gauge.value->count, &sets));
  for (int i = 0; i < gauge.value->count; i++) {
    const HjEntry entry = gauge.value->entries[i];
    int triple[3];
    PetscCall(ReadTriple(geometry, entry.key, triple));
    for (int k = 0; k < 3; k++) sets[i] |= UINT64_C(1) << triple[k];
    for (int earlier = 0; earlier < i; earlier++)
      HjRequire(sets[earlier] != sets[i], entry.key,
                "the component '%s' is already given on line %d; keep one, as skew symmetry is implied",
                entry.key->text, gauge.value->entries[earlier].key->line);
    HjFormula component;
    PetscCall(HjNamesReadFormula(&reader->names, entry.value, "a gauge", HJ_POSITION, &component));
    HjGeometryTruncate(geometry, triple, component, truncated);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
