#include "solve/difference.h"

#include <ctype.h>

#include "base/guard.h"
#include "io/text.h"
#include "problem/load.h"

typedef struct {
  const char *name, *value;
} Fact;

// All that decides a run's answer, in a form that is the same however the user wrote it.
typedef struct {
  HjDocument document;     // Its arena holds everything here.
  int count, first_option; // PETSc's options come last.
  Fact *facts;
} Facts;

#define PRINT(self, ...) HjArenaPrint(&(self)->document.arena, __VA_ARGS__)

static void Add(Facts *self, const char *name, const char *value) {
  Fact *facts = HjArenaGrow(&self->document.arena, self->facts, self->count, sizeof *facts);
  if (!facts) return;
  self->facts = facts;
  self->facts[self->count++] = (Fact){name, value};
}

static const char *DropBlanks(Facts *self, const char *text) {
  char *copy = HjArenaAllocate(&self->document.arena, strlen(text) + 1, 1), *end = copy;
  if (!copy) return "";
  for (; *text; text++)
    if (!isspace((unsigned char)*text)) *end++ = *text;
  return copy;
}

// Parameters and points count by the values that they have after the command line. Snapshots hold no outputs.
static bool IsLeftOut(const char *parent, const char *key) {
  if (!*parent) return strcmp(key, "description") == 0 || strcmp(key, "parameters") == 0 || strcmp(key, "outputs") == 0;
  return strcmp(key, "points") == 0 && (strcmp(parent, "time") == 0 || strstr(parent, "coordinates.") == parent);
}

static void AddItem(Facts *self, const char *name, const HjItem *item) {
  if (item->kind == HJ_ITEM_TEXT) Add(self, PRINT(self, "the problem's %s", name), DropBlanks(self, item->text));
  for (int i = 0; i < item->count; i++) {
    const HjEntry *entry = &item->entries[i];
    const char *key = entry->key ? DropBlanks(self, entry->key->text) : PRINT(self, "%d", i + 1);
    if (!IsLeftOut(name, key)) AddItem(self, PRINT(self, "%s%s%s", name, *name ? "." : "", key), entry->value);
  }
}

// The order of a mapping's keys counts where it is that of the axes or of the unknowns.
static void AddKeys(Facts *self, const char *name, const HjItem *mapping) {
  const char *keys = "";
  for (int i = 0; i < mapping->count; i++)
    keys = PRINT(self, "%s%s%s", keys, i ? "," : "", mapping->entries[i].key->text);
  if (mapping->count) Add(self, name, keys);
}

// A run that reaches one of these fails, and its work would be lost if the limit could not be raised.
static bool IsLimit(const char *name) {
  static const char *const limits[] = {"-snes_max_it",  "-snes_max_funcs", "-ksp_max_it",
                                       "-ts_max_steps", "-ts_max_reject",  "-ts_max_snes_failures"};
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
    if (strcmp(name, limits[i]) == 0) return true;
  return false;
}

// Items such as "a=1" or "-ts_type rk", with a `separator` between them and a `mark` after each name.
static void AddList(Facts *self, const char *label, const char *list, const char *separator, const char *mark) {
  for (list += strspn(list, separator); *list; list += strspn(list, separator)) {
    const char *item = PRINT(self, "%.*s", (int)strcspn(list, separator), list);
    list += strcspn(list, separator);
    const int length = (int)strcspn(item, mark);
    const char *name = PRINT(self, "%s%.*s", label, length, item);
    if (!IsLimit(name)) Add(self, name, item[length] ? &item[length + 1] : "true");
  }
}

static void AddSettings(Facts *self, const HjRecord *record) {
  const char *points = PRINT(self, "%d", record->points[0]);
  for (int d = 1; d < HJ_MAX_COORDINATES && record->points[d]; d++)
    points = PRINT(self, "%s,%d", points, record->points[d]);
  Add(self, "the grid (-points)", points);
  Add(self, "-spacetime", record->is_spacetime ? "true" : "false");
  Add(self, "-time_points", PRINT(self, "%d", record->time_points));
  Add(self, "-order", PRINT(self, "%d", record->order));
  Add(self, "-snapshots", PRINT(self, "%d", PetscMax(record->snapshots, 1)));
}

static PetscErrorCode Gather(MPI_Comm comm, const HjRecord *record, Facts *self) {
  PetscFunctionBeginUser;
  self->document = (HjDocument){.comm = comm, .path = record->problem_path, .text = record->problem};
  const HjItem *root;
  PetscCall(HjDocumentLoad(&self->document, &root));
  AddKeys(self, "the problem's list of coordinates", HjItemFind(root, "coordinates").value);
  AddKeys(self, "the problem's list of directions", HjItemFind(HjItemFind(root, "system").value, "frame").value);
  AddItem(self, "", root);
  AddList(self, "the parameter ", record->parameters, ",", "=");
  AddSettings(self, record);
  self->first_option = self->count;
  AddList(self, "", record->solver_options, "\n", " ");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// It is nearly always at the `likely` place, which keeps the cost of a long file linear.
static const char *Find(const Facts *self, const char *name, int likely) {
  for (int i = 0; i < self->count; i++) {
    const Fact *fact = &self->facts[(likely + i) % self->count];
    if (strcmp(fact->name, name) == 0) return fact->value;
  }
  return NULL;
}

// 1e-3 is 0.001.
static bool AreEqual(const char *a, const char *b) {
  if (!a || !b) return false;
  char *a_end, *b_end;
  const bool are_equal_numbers = strtod(a, &a_end) == strtod(b, &b_end);
  return strcmp(a, b) == 0 || (are_equal_numbers && *a && *b && !*a_end && !*b_end);
}

// Whether it has found a difference, in one of PETSc's options.
static bool Compare(const Facts *names, const Facts *here, const Facts *checkpoint, char difference[]) {
  for (int i = 0; i < names->count && !difference[0]; i++) {
    const char *name = names->facts[i].name, *ours = Find(here, name, i), *theirs = Find(checkpoint, name, i);
    if (AreEqual(ours, theirs)) continue;
    HjFail(difference, "%s is %.200s here and %.200s in the checkpoint", name, ours ? ours : "absent",
           theirs ? theirs : "absent");
    return i >= names->first_option;
  }
  return false;
}

PetscErrorCode HjFindDifference(MPI_Comm comm, const HjRecord *here, const HjRecord *checkpoint, char difference[],
                                bool *is_given_option) {
  PetscFunctionBeginUser;
  Facts ours = {0}, theirs = {0};
  difference[0] = '\0';
  PetscErrorCode code = Gather(comm, here, &ours);
  if (!code) code = Gather(comm, checkpoint, &theirs);
  if (!code) code = HjRequireMemory(comm);
  *is_given_option = Compare(&ours, &ours, &theirs, difference);
  Compare(&theirs, &ours, &theirs, difference);
  HjArenaDestroy(&ours.document.arena);
  HjArenaDestroy(&theirs.document.arena);
  PetscFunctionReturn(code);
}
