// Compiled kernels against plain evaluation, and the life of a kernel in the cache.

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "kernel/kernel.h"
#include "kernel/sources.h"
#include "testing.h"

#define OK(call) assert_int_equal((call), PETSC_SUCCESS)

enum { DIM = 3, NUM_INPUTS = 3, NUM_VARIABLES = DIM + NUM_INPUTS, ROW = 24, MAX_OUTPUTS = 160 };

static const char stencil[] = "#include \"kernel/lanes.h\"\n"
                              "#include \"kernel/tables.h\"\n"
                              "HJ_INLINE void Function(const HjTables *, const int[], const Lanes[], Lanes[]);\n"
                              "static void Row(const HjTables *tables, int i, int j, const double *in, double *out) {\n"
                              "  for (int k = 0; k < ROW; k += HJ_LANES) {\n"
                              "    const Lanes inputs[] = {Load(in + k), Load(in + ROW + k), Load(in + 2 * ROW + k)};\n"
                              "    Lanes outputs[NUM_OUTPUTS];\n"
                              "    Function(tables, (int[HJ_DIM]){i, j, k}, inputs, outputs);\n"
                              "    for (int n = 0; n < NUM_OUTPUTS; n++) Store(out + n * ROW + k, outputs[n]);\n"
                              "  }\n"
                              "}\n"
                              "const struct { int lanes; __typeof__(Row) *row; } exported = {HJ_LANES, Row};\n";

typedef struct {
  int lanes;
  void (*row)(const HjTables *tables, int i, int j, const double *inputs, double *outputs);
} Exported;

/// Formulas of three axes and three inputs, and a row of values for the inputs.
typedef struct {
  HjGraph graph;
  HjFormula variables[NUM_VARIABLES]; ///< The axes, then the inputs.
  int num_outputs;
  HjFormula outputs[MAX_OUTPUTS];
  double inputs[NUM_INPUTS][ROW];
} Case;

static char sandbox[] = "/tmp/hamjac test-XXXXXX";
static int rank;

static double Random(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (double)(*state >> 11) * 0x1p-53;
}

static Case StartCase(void) {
  Case self = {.graph = HjGraphCreate()};
  for (int i = 0; i < NUM_VARIABLES; i++) self.variables[i] = HjVariable(self.graph);
  uint64_t seed = 1;
  for (int i = 0; i < NUM_INPUTS; i++)
    for (int k = 0; k < ROW; k++) self.inputs[i][k] = 4 * Random(&seed) - 2;
  return self;
}

static void AddOutput(Case *self, HjFormula formula) {
  assert_true(self->num_outputs < MAX_OUTPUTS);
  self->outputs[self->num_outputs++] = formula;
}

static PetscErrorCode CreateKernel(const Case *self, int max_lanes, HjKernel *kernel) {
  char defines[64];
  (void)snprintf(defines, sizeof defines, "#define ROW %d\n#define NUM_OUTPUTS %d", ROW, self->num_outputs);
  const HjKernelFunction function = {"Function", NUM_INPUTS, self->num_outputs, self->variables + DIM, self->outputs};
  const HjKernelRecipe recipe = {.stencil_file = "row.c",
                                 .stencil_text = stencil,
                                 .defines = defines,
                                 .max_lanes = max_lanes,
                                 .dim = DIM,
                                 .axis_variables = self->variables,
                                 .num_functions = 1,
                                 .functions = &function};
  return HjKernelCreate(PETSC_COMM_WORLD, self->graph, &recipe, kernel);
}

static bool Agree(double value, double expected, double tolerance, double floor) {
  if (!isfinite(expected)) return value == expected || (isnan(value) && isnan(expected));
  return fabs(value - expected) <= tolerance * fmax(fabs(expected), floor);
}

/// Compare the kernel with the evaluator on a grid of 2 x 3 x ROW nodes. Errors are relative down to `floor`.
static void CompareRows(const Case *self, HjKernel kernel, const Exported *exported, double tolerance, double floor) {
  const int count[DIM] = {2, 3, ROW};
  double x[] = {0.3, -1.1}, y[] = {0.7, -0.2, 1.9}, z[ROW], compiled[MAX_OUTPUTS][ROW], plain[MAX_OUTPUTS];
  for (int k = 0; k < ROW; k++) z[k] = -0.93 + 0.1 * k;
  HjTables tables;
  OK(HjTablesCreate(kernel, count, (const double *[]){x, y, z}, &tables));
  HjEvaluator evaluator =
      HjEvaluatorCreate(self->graph, NUM_VARIABLES, self->variables, self->num_outputs, self->outputs);
  for (int row = 0; row < count[0] * count[1]; row++) {
    const int i = row / count[1], j = row % count[1];
    exported->row(&tables, i, j, (const double *)self->inputs, (double *)compiled);
    for (int k = 0; k < ROW; k++) {
      const double point[] = {x[i], y[j], z[k], self->inputs[0][k], self->inputs[1][k], self->inputs[2][k]};
      HjEvaluatorRunAt(evaluator, point, plain);
      for (int n = 0; n < self->num_outputs; n++)
        if (!Agree(compiled[n][k], plain[n], tolerance, floor))
          fail_msg("output %d at inputs %g, %g, %g on %d lanes is %.17g, not %.17g", n, point[3], point[4], point[5],
                   exported->lanes, compiled[n][k], plain[n]);
    }
  }
  HjEvaluatorDestroy(&evaluator);
  OK(HjTablesDestroy(&tables));
}

static const Exported *OpenKernel(const Case *self, int max_lanes, HjKernel *kernel) {
  const void *symbol;
  OK(CreateKernel(self, max_lanes, kernel));
  OK(HjKernelGetSymbol(*kernel, "exported", &symbol));
  const Exported *exported = symbol;
  assert_true(exported->lanes >= PetscMin(max_lanes, 2) && exported->lanes <= max_lanes);
  return exported;
}

static void CheckCase(const Case *self, int max_lanes, double tolerance) {
  HjKernel kernel;
  const Exported *exported = OpenKernel(self, max_lanes, &kernel);
  CompareRows(self, kernel, exported, tolerance, 1);
  OK(HjKernelDestroy(&kernel));
}

static void EveryOperationAgreesAtEveryWidth(void **state) {
  (void)state;
  const double awkward[ROW] = {0,    -0.0, 1,      -1,      0.5,   -0.3,   -0.36, -0.01, 2,   -2.5,     3,         40,
                               -800, 800,  1e-200, -3e-200, 1e200, -2e200, 1e-9,  0.999, 1e6, INFINITY, -INFINITY, NAN};
  Case self = StartCase();
  for (HjOp op = HJ_OP_NEGATE; op <= HJ_OP_IF; op++)
    if (op != HJ_OP_LIST && op != HJ_OP_LOOKUP) AddOutput(&self, HjCompose(self.graph, op, self.variables + DIM));
  for (int lanes = 1; lanes <= 8; lanes *= 2) {
    HjKernel kernel;
    const Exported *exported = OpenKernel(&self, lanes, &kernel);
    for (int shift = 0; shift < ROW; shift++) {
      for (int i = 0; i < NUM_INPUTS; i++)
        for (int k = 0; k < ROW; k++) self.inputs[i][k] = awkward[(k + i * shift) % ROW];
      CompareRows(&self, kernel, exported, 2e-15, 1e-300);
    }
    OK(HjKernelDestroy(&kernel));
  }
  HjGraphDestroy(&self.graph);
}

/// Each output is one operation on leaves or on earlier outputs, whose tanh keeps rounding errors from growing.
static void AddRandomOutputs(Case *self, uint64_t seed, int count) {
  HjGraph graph = self->graph;
  HjFormula pool[MAX_OUTPUTS];
  int size = 0;
  for (int i = 0; i < NUM_VARIABLES; i++) pool[size++] = self->variables[i];
  pool[size++] = HjParameter(graph, 0.37);
  pool[size++] = HjNumber(graph, -1.7);
  for (int n = 0; n < count; n++) {
    const HjOp first = n % 2 ? HJ_OP_ADD : HJ_OP_NEGATE;
    const HjOp drawn = first + (int)(Random(&seed) * (HJ_OP_LIST + 1 - first));
    const HjOp op = drawn == HJ_OP_LIST ? HJ_OP_IF : drawn; // Lookups need data.
    HjFormula operands[3];
    for (int i = 0; i < 3; i++) operands[i] = pool[(int)(pow(Random(&seed), 2) * size)];
    const HjFormula formula = HjCompose(graph, op, operands);
    AddOutput(self, formula);
    if (n % 4 == 0) AddOutput(self, HjDerivative(graph, formula, self->variables[DIM]));
    pool[size++] = HjMul(graph, HjNumber(graph, 0.9), HjUnary(graph, HJ_OP_TANH, formula));
  }
}

static void RandomFormulasAgreeAtEveryWidth(void **state) {
  (void)state;
  for (int seed = 0; seed < 8; seed++) {
    Case self = StartCase();
    AddRandomOutputs(&self, seed, 100);
    CheckCase(&self, 1 << seed % 4, 1e-9);
    HjGraphDestroy(&self.graph);
  }
}

/// Outputs with something to hoist on each axis, powers to expand, and some that the loop does not compute at all.
static Case StartHoistingCase(double mass) {
  Case self = StartCase();
  HjGraph graph = self.graph;
  const HjFormula *axes = self.variables, *inputs = self.variables + DIM, m = HjParameter(graph, mass);
  AddOutput(&self, HjMul(graph, HjUnary(graph, HJ_OP_SIN, axes[0]), inputs[0]));
  AddOutput(&self, HjDiv(graph, inputs[1], HjAdd(graph, m, HjMul(graph, axes[1], axes[1]))));
  AddOutput(&self, HjMul(graph, HjUnary(graph, HJ_OP_EXP, HjMul(graph, m, axes[2])), inputs[2]));
  AddOutput(&self, HjMul(graph, axes[0], axes[2]));
  AddOutput(&self, HjDiv(graph, inputs[0], m));
  AddOutput(&self, HjBinary(graph, HJ_OP_POWER, inputs[1], HjNumber(graph, -1.5)));
  AddOutput(&self, HjBinary(graph, HJ_OP_POWER, inputs[2], HjNumber(graph, 2.5)));
  AddOutput(&self, HjUnary(graph, HJ_OP_COS, axes[1]));
  AddOutput(&self, HjAdd(graph, inputs[0], HjVariable(graph)));
  AddOutput(&self, HjNumber(graph, -INFINITY));
  AddOutput(&self, HjNumber(graph, -0.1));
  AddOutput(&self, HJ_ZERO);
  return self;
}

static void CheckHoistingCase(double mass) {
  Case self = StartHoistingCase(mass);
  CheckCase(&self, 8, 1e-14);
  HjGraphDestroy(&self.graph);
}

static void Locate(const char *name, char path[PATH_MAX]) { (void)snprintf(path, PATH_MAX, "%s/%s", sandbox, name); }

static void MakeFolder(const char *name, mode_t mode) {
  char path[PATH_MAX];
  Locate(name, path);
  if (rank == 0) assert_int_equal(mkdir(path, mode) || chmod(path, mode), 0);
}

/// Point a variable of the environment at a path within the sandbox.
static void SetPath(const char *variable, const char *name) {
  char path[PATH_MAX];
  Locate(name, path);
  setenv(variable, path, 1);
}

/// Count the files that match a pattern within the sandbox, and give the path of the first.
static size_t FindFiles(const char *pattern, char first[PATH_MAX]) {
  Locate(pattern, first);
  glob_t found = {0};
  if (glob(first, 0, NULL, &found) == 0) (void)snprintf(first, PATH_MAX, "%s", found.gl_pathv[0]);
  const size_t count = found.gl_pathc;
  globfree(&found);
  MPI_Barrier(PETSC_COMM_WORLD);
  return count;
}

static struct stat StatusOf(const char *pattern) {
  char path[PATH_MAX];
  struct stat status;
  assert_int_equal(FindFiles(pattern, path), 1);
  assert_int_equal(stat(path, &status), 0);
  MPI_Barrier(PETSC_COMM_WORLD);
  return status;
}

static void HoistedWorkStaysOutOfTheSource(void **state) {
  (void)state;
  SetPath("HAMJAC_CACHE", "hoisting");
  CheckHoistingCase(1.5);
  char path[PATH_MAX], line[256];
  assert_int_equal(FindFiles("hoisting/*.c", path), 1);
  FILE *file = fopen(path, "r");
  int num_divisions = 0, num_calls = 0;
  while (fgets(line, sizeof line, file)) {
    if (strstr(line, "  const Lanes v") != line) continue;
    num_divisions += strchr(line, '/') != NULL;
    num_calls += strstr(line, "Hj") != NULL;
  }
  (void)fclose(file);
  assert_int_equal(num_divisions, 1); // That of the negative power.
  assert_int_equal(num_calls, 0);
}

static void NewParametersReuseTheEntry(void **state) {
  (void)state;
  SetPath("HAMJAC_CACHE", "new/nested");
  CheckHoistingCase(1.5);
  const struct stat before = StatusOf("new/nested/*.so");
  CheckHoistingCase(0);
  assert_int_equal(StatusOf("new/nested/*.so").st_ino, before.st_ino);
  assert_int_equal(StatusOf("new/nested").st_mode & 0777, 0700);
  char path[PATH_MAX];
  assert_int_equal(FindFiles("new/nested/*", path), 2);
}

static void AWarmStartNeedsNoCompiler(void **state) {
  (void)state;
  SetPath("HAMJAC_CACHE", "warm");
  char compiler[PATH_MAX];
  Locate("compiler", compiler);
  setenv("HAMJAC_CC", compiler, 1);
  if (rank == 0) {
    FILE *script = fopen(compiler, "w");
    (void)fprintf(script, "#!/bin/sh\nexec '%s' \"$@\"\n", hj_build_compiler);
    assert_int_equal(fclose(script) || chmod(compiler, 0700), 0);
  }
  CheckHoistingCase(2);
  if (rank == 0) assert_int_equal(unlink(compiler), 0);
  CheckHoistingCase(3);
  unsetenv("HAMJAC_CC");
}

static void DamagedEntriesAreRebuilt(void **state) {
  (void)state;
  SetPath("HAMJAC_CACHE", "damaged");
  CheckHoistingCase(2);
  const off_t size = StatusOf("damaged/*.so").st_size, cuts[] = {0, size / 2, size - 1};
  for (int i = 0; i < 3; i++) {
    char path[PATH_MAX];
    const struct stat before = StatusOf("damaged/*.so");
    FindFiles("damaged/*.so", path);
    if (rank == 0) assert_int_equal(truncate(path, cuts[i]), 0);
    if (rank == 0 && i == 1) assert_int_equal(truncate(path, size), 0); // The right size, but half zeros.
    CheckHoistingCase(2);
    assert_int_not_equal(StatusOf("damaged/*.so").st_ino, before.st_ino);
  }
}

static void UnusableCachesLeaveNothingBehind(void **state) {
  (void)state;
  SetPath("TMPDIR", "temporary");
  SetPath("HAMJAC_CACHE", "public");
  MakeFolder("temporary", 0700);
  MakeFolder("public", 0777);
  CheckHoistingCase(2);
  setenv("HAMJAC_CACHE", "/dev/null/cache", 1);
  CheckHoistingCase(2);
  unsetenv("TMPDIR");
  char path[PATH_MAX];
  assert_int_equal(FindFiles("public/*", path) + FindFiles("temporary/*", path), 0);
}

static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                  PetscErrorType type, const char *message, void *kept) {
  (void)comm, (void)line, (void)function, (void)file;
  if (type == PETSC_ERROR_INITIAL) (void)snprintf(kept, HJ_MESSAGE_SIZE, "%s", message);
  return code;
}

static void ExpectFailure(const char *compiler, const char *phrase) {
  setenv("HAMJAC_CC", compiler, 1);
  Case self = StartHoistingCase(1);
  HjKernel kernel;
  char message[HJ_MESSAGE_SIZE] = "", path[PATH_MAX];
  OK(PetscPushErrorHandler(KeepMessage, message));
  assert_int_equal(CreateKernel(&self, 8, &kernel), HJ_ERROR_FILE);
  OK(PetscPopErrorHandler());
  unsetenv("HAMJAC_CC");
  assert_non_null(strstr(message, phrase));
  assert_non_null(strstr(message, "HAMJAC_CC"));
  assert_int_equal(FindFiles("failing/*", path), 0);
  HjGraphDestroy(&self.graph);
}

static void BadCompilersFailOnEveryRank(void **state) {
  (void)state;
  SetPath("HAMJAC_CACHE", "failing");
  ExpectFailure("no-such-compiler", "Cannot run the C compiler 'no-such-compiler'");
  ExpectFailure("cc -O3", "Cannot run the C compiler 'cc -O3'");
  ExpectFailure("false", "'false' could not compile");
  ExpectFailure("true", "'true' could not compile");
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  if (rank == 0) PetscCall(PetscMkdtemp(sandbox));
  PetscCallMPI(MPI_Bcast(sandbox, sizeof sandbox, MPI_CHAR, 0, PETSC_COMM_WORLD));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(EveryOperationAgreesAtEveryWidth), cmocka_unit_test(RandomFormulasAgreeAtEveryWidth),
      cmocka_unit_test(HoistedWorkStaysOutOfTheSource),   cmocka_unit_test(NewParametersReuseTheEntry),
      cmocka_unit_test(AWarmStartNeedsNoCompiler),        cmocka_unit_test(DamagedEntriesAreRebuilt),
      cmocka_unit_test(UnusableCachesLeaveNothingBehind), cmocka_unit_test(BadCompilersFailOnEveryRank),
  };
  const int num_failures = cmocka_run_group_tests(tests, NULL, NULL);
  if (rank == 0) PetscCall(PetscRMTree(sandbox));
  PetscCall(PetscFinalize());
  return num_failures;
}
