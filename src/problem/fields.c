// Measured arrays that formulas use by name.
#include "base/guard.h"
#include "field/field.h"
#include "problem/reader.h"

static const char *JoinToProblemFolder(HjProblemReader *reader, const char *path) {
  const char *problem_path = reader->problem->path, *slash = strrchr(problem_path, '/');
  const int length = slash && path[0] != '/' ? (int)(slash + 1 - problem_path) : 0;
  return HjArenaPrint(&reader->document.arena, "%.*s%s", length, problem_path, path);
}

static PetscErrorCode ReadField(HjProblemReader *reader, HjEntry entry, HjNamedField *field) {
  PetscFunctionBeginUser;
  static const char *const keys[] = {"file", "dataset"};
  PetscCall(HjEntryRequireMapping(entry, "{file: speed.h5, dataset: c}"));
  PetscCall(HjItemRequireKeys(entry.value, HJ_COUNT(keys), keys));
  const HjItem *file = HjItemFind(entry.value, "file").value, *dataset = HjItemFind(entry.value, "dataset").value;
  HjRequire(*file->text, file, "the field '%s' names no file; add file: speed.h5", entry.key->text);
  HjRequire(*dataset->text, dataset, "the field '%s' names no dataset; add dataset: NAME", entry.key->text);
  for (int i = 0; i < reader->problem->num_coordinates; i++)
    HjRequire(reader->problem->coordinates[i].has_range, entry.key,
              "the samples of a field span the box; give '%s' a range", reader->coordinates[i]);
  *field = (HjNamedField){.name = entry.key->text,
                          .dataset = dataset->text,
                          .path = JoinToProblemFolder(reader, file->text),
                          .line = entry.key->line};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenField(HjProblemReader *reader, const HjItem *key, HjNamedField *field, HjField *data) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  const int dim = problem->num_coordinates;
  HjRequire(dim >= 1 && dim <= HJ_MAX_COORDINATES, key,
            "a field needs 1 to %d coordinates, and the problem has %d; write a formula in its place",
            HJ_MAX_COORDINATES, dim);
  HjFieldAxis axes[HJ_MAX_COORDINATES];
  HjFormula point[HJ_MAX_COORDINATES];
  for (int i = 0; i < dim; i++) {
    const HjCoordinate *coordinate = &problem->coordinates[i];
    axes[i] = (HjFieldAxis){coordinate->lower, coordinate->upper, coordinate->is_periodic};
    point[i] = coordinate->variable;
  }
  const HjFieldOrigin origin = {.name = field->name,
                                .place = HjProblemLocate(problem, field->line),
                                .path = reader->container ? reader->container : field->path,
                                .dataset = reader->container ? NULL : field->dataset};
  PetscCall(HjRequireMemory(reader->document.comm));
  PetscCall(HjFieldOpen(reader->document.comm, &origin, dim, axes, data));
  HjName *name = HjNamesFind(&reader->names, field->name);
  name->formula = field->formula = HjFieldGetFormula(*data, problem->graph, point);
  name->objection = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadFields(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  HjProblem problem = reader->problem;
  const HjItem *fields = HjItemFind(reader->root, "fields").value;
  PetscCall(HjProblemReaderNew(reader, fields->count, &problem->fields));
  PetscCall(HjProblemReaderNew(reader, fields->count, &problem->field_data));
  problem->num_fields = fields->count;
  for (int i = 0; i < fields->count; i++) {
    PetscCall(ReadField(reader, fields->entries[i], &problem->fields[i]));
    PetscCall(OpenField(reader, fields->entries[i].key, &problem->fields[i], &problem->field_data[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
