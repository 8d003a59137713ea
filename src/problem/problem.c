#include "problem/problem.h"

#include <errno.h>

#include "base/allocate.h"
#include "base/guard.h"
#include "field/field.h"
#include "problem/load.h"
#include "problem/reader.h"

// A wrong indentation moves a key into `system` or out of it.
static PetscErrorCode RequireKnownKeys(const HjItem *root) {
  PetscFunctionBeginUser;
  static const char *const top[] = {"description", "parameters", "definitions", "coordinates", "time",    "system",
                                    "equation",    "energy",     "initial",     "boundary",    "exact",   "outputs",
                                    "conserved",   "bounds",     "tube",        "fields",      "sources", "obstacles",
                                    "gauge",       "reduction",  "along"};
  static const char *const inner[] = {"frame",      "brackets",    "drift", "hamiltonian",
                                      "lagrangian", "constraints", "forces"};
  static const char *const options[] = {"order", "snapshots", "spacetime", "checkpoint"};
  PetscCall(HjItemRefuseMisplaced(root, HJ_COUNT(inner), inner, "indent it under 'system:'"));
  PetscCall(HjItemRefuseMisplaced(root, HJ_COUNT(options), options, "give it on the command line, after a '-'"));
  PetscCall(HjItemRequireKeys(root, HJ_COUNT(top), top));
  const HjEntry system = HjItemFind(root, "system");
  PetscCall(HjEntryRequireMapping(system, "{hamiltonian: p_x^2/2}"));
  PetscCall(HjItemRefuseMisplaced(system.value, HJ_COUNT(top), top, "move it out of 'system', to the left margin"));
  PetscCall(HjItemRequireKeys(system.value, HJ_COUNT(inner), inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The top level, as far as it decides how the rest is read.
static PetscErrorCode ReadOutline(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  static const char *const equations[] = {[HJ_EQUATION_SECTION] = "section", [HJ_EQUATION_SCALAR] = "scalar"};
  const HjItem *root = reader->root;
  HjRequire(root->kind == HJ_ITEM_MAPPING, root,
            "the file holds no problem; write the keys 'coordinates:', 'system:' and 'equation:', each on a new line");
  PetscCall(RequireKnownKeys(root));

  HjProblem problem = reader->problem;
  const HjItem *description = HjItemFind(root, "description").value;
  HjRequire(description->count == 0, description, "the description must be text; put it in quotes");
  problem->description = description->text;
  problem->has_time = HjItemFind(root, "time").key;

  reader->system_entry = HjItemFind(root, "system");
  HjRequire(reader->system_entry.key, root, "'system' is missing; add it with a 'hamiltonian' or a 'lagrangian'");
  problem->system_line = reader->system_entry.key->line;

  const HjEntry equation = HjItemFind(root, "equation");
  problem->has_equation = equation.key;
  if (!equation.key && !reader->needs_grid) PetscFunctionReturn(PETSC_SUCCESS);
  HjRequire(*equation.value->text, equation.value, "no equation is named; write equation: section or equation: scalar");
  int index;
  PetscCall(HjItemChoose(equation.value, "equation", HJ_COUNT(equations), equations, &index));
  problem->equation = (HjEquation)index;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadDocument(HjProblemReader *reader, const char *settings) {
  PetscFunctionBeginUser;
  reader->names.document = &reader->document;
  reader->names.graph = reader->samples.graph = reader->system.algebroid.graph = reader->problem->graph;
  PetscCall(HjDocumentLoad(&reader->document, &reader->root));
  PetscCall(ReadOutline(reader));
  PetscCall(HjReadDeclarations(reader));
  PetscCall(HjReadParameters(reader, settings));
  PetscCall(HjReadDomain(reader));
  PetscCall(HjReadFields(reader));
  PetscCall(HjReadSystem(reader));
  PetscCall(HjReadEquation(reader));
  PetscCall(HjRequirePeriodicMotion(reader));
  PetscCall(HjReadData(reader));
  PetscCall(HjReadBounds(reader));
  PetscCall(HjReadSources(reader));
  PetscCall(HjReadOutputs(reader));
  PetscCall(HjReadAlong(reader));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(MPI_Comm comm, const char *path, const char *text, HjProblem *problem) {
  PetscFunctionBeginUser;
  HjProblem self = HjAllocate(1, sizeof *self);
  HjProblemReader *reader = HjAllocate(1, sizeof *reader);
  HjGraph graph = HjGraphCreate();
  if (!graph) {
    free(reader);
    free(self);
    PetscFunctionReturn(PETSC_ERR_MEM);
  }
  HjDocument *document = &reader->document;
  self->reader = reader;
  reader->problem = *problem = self;
  document->comm = comm;
  document->graph = self->graph = graph;
  document->path = self->path = HjArenaPrint(&document->arena, "%s", path);
  document->text = self->text = HjArenaPrint(&document->arena, "%s", text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Parse(MPI_Comm comm, const char *path, const char *text, const char *settings, bool needs_grid,
                            const char *container, HjProblem *problem) {
  PetscFunctionBeginUser;
  *problem = NULL;
  PetscCall(Create(comm, path, text, problem));
  HjProblemReader *reader = (*problem)->reader;
  reader->needs_grid = needs_grid;
  reader->container = container;
  HjDocumentImposeLimits(&reader->document);
  PetscErrorCode status = HjDocumentLiftLimits(HjItemCreate(&reader->document, 1, 1), ReadDocument(reader, settings));
  if (!status) status = HjRequireMemory(comm);
  if (status) PetscCall(HjProblemDestroy(problem));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Fill `text[HJ_MAX_FILE_BYTES + 2]`, which is zeroed, and return its length; or say in `message` why not.
static int ReadFile(const char *path, char text[], char message[HJ_MESSAGE_SIZE]) {
  FILE *file = fopen(path, "rb");
  const size_t length = file ? fread(text, 1, HJ_MAX_FILE_BYTES + 1, file) : 0;
  if (!file || ferror(file))
    (void)snprintf(message, HJ_MESSAGE_SIZE, "%s: cannot read the problem file (%s); check the path", path,
                   strerror(errno));
  else if (memchr(text, 0, length))
    (void)snprintf(message, HJ_MESSAGE_SIZE, "%s:1:1: the file is binary or in UTF-16; give a problem as text in UTF-8",
                   path);
  if (file) (void)fclose(file);
  return (int)length;
}

static PetscErrorCode ShareFile(MPI_Comm comm, const char *path, char text[]) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  char message[HJ_MESSAGE_SIZE] = "";
  int length = rank == 0 ? ReadFile(path, text, message) : 0;
  PetscCall(HjErrorShare(comm, HJ_ERROR_INPUT, message));
  PetscCallMPI(MPI_Bcast(&length, 1, MPI_INT, 0, comm));
  PetscCallMPI(MPI_Bcast(text, length, MPI_CHAR, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Read(MPI_Comm comm, const char *path, const char *settings, bool needs_grid, HjProblem *problem) {
  PetscFunctionBeginUser;
  *problem = NULL;
  char *text = HjAllocate(HJ_MAX_FILE_BYTES + 2, 1);
  if (!text) PetscFunctionReturn(PETSC_ERR_MEM);
  PetscErrorCode status = ShareFile(comm, path, text);
  if (!status) status = Parse(comm, path, text, settings, needs_grid, NULL, problem);
  free(text);
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjProblemRead(MPI_Comm comm, const char *path, const char *settings, HjProblem *problem) {
  return Read(comm, path, settings, true, problem);
}

PetscErrorCode HjProblemReadSystem(MPI_Comm comm, const char *path, const char *settings, HjProblem *problem) {
  return Read(comm, path, settings, false, problem);
}

PetscErrorCode HjProblemParse(MPI_Comm comm, const char *path, const char *text, const char *settings,
                              HjProblem *problem) {
  return Parse(comm, path, text, settings, true, NULL, problem);
}

PetscErrorCode HjProblemParseStored(MPI_Comm comm, const char *path, const char *text, const char *settings,
                                    const char *container, HjProblem *problem) {
  return Parse(comm, path, text, settings, false, container, problem);
}

PetscErrorCode HjProblemParseSystem(MPI_Comm comm, const char *path, const char *text, const char *settings,
                                    HjProblem *problem) {
  return Parse(comm, path, text, settings, false, NULL, problem);
}

const char *HjProblemLocate(HjProblem problem, int line) {
  if (line == 0) return problem->path;
  HjDocument *document = &problem->reader->document;
  const int indent = (int)strspn(HjItemGetSource(HjItemCreate(document, line, 1)), " ");
  return HjArenaPrint(&document->arena, "%s:%d:%d", problem->path, line, indent + 1);
}

PetscErrorCode HjProblemDestroy(HjProblem *problem) {
  PetscFunctionBeginUser;
  if (!*problem) PetscFunctionReturn(PETSC_SUCCESS);
  for (int i = 0; (*problem)->field_data && i < (*problem)->num_fields; i++)
    PetscCall(HjFieldDestroy(&(*problem)->field_data[i]));
  HjGraphDestroy(&(*problem)->graph);
  HjArenaDestroy(&(*problem)->reader->document.arena);
  free((*problem)->reader);
  free(*problem);
  *problem = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
