#include "kernel/emit.h"

#include <math.h>
#include <stdio.h>

#include "formula/lookup.h"
#include "kernel/sources.h"

/// Each operation in terms of kernel/functions.h. A, B and C after a '$' stand for its operands.
static const char *const spellings[] = {
    [HJ_OP_NEGATE] = "-$A",
    [HJ_OP_ABS] = "Abs($A)",
    [HJ_OP_SIGN] = "HjSign($A)",
    [HJ_OP_SQRT] = "Sqrt($A)",
    [HJ_OP_EXP] = "HjExp($A)",
    [HJ_OP_LOG] = "HjLog($A)",
    [HJ_OP_SIN] = "HjSin($A)",
    [HJ_OP_COS] = "HjCos($A)",
    [HJ_OP_TAN] = "HjTan($A)",
    [HJ_OP_ASIN] = "HjAsin($A)",
    [HJ_OP_ACOS] = "HjAcos($A)",
    [HJ_OP_ATAN] = "HjAtan($A)",
    [HJ_OP_SINH] = "HjSinh($A)",
    [HJ_OP_COSH] = "HjCosh($A)",
    [HJ_OP_TANH] = "HjTanh($A)",
    [HJ_OP_ASINH] = "HjAsinh($A)",
    [HJ_OP_ACOSH] = "HjAcosh($A)",
    [HJ_OP_ATANH] = "HjAtanh($A)",
    [HJ_OP_LAMBERTW] = "HjLambertWLanes($A)",
    [HJ_OP_LAMBERTW_LOWER] = "HjLambertWLowerLanes($A)",
    [HJ_OP_ADD] = "$A + $B",
    [HJ_OP_SUBTRACT] = "$A - $B",
    [HJ_OP_MULTIPLY] = "$A * $B",
    [HJ_OP_DIVIDE] = "$A / $B",
    [HJ_OP_RATIO] = "HjRatio($A, $B)",
    [HJ_OP_POWER] = "HjPower($A, $B)",
    [HJ_OP_ATAN2] = "HjAtan2($A, $B)",
    [HJ_OP_HYPOT] = "HjHypot($A, $B)",
    [HJ_OP_MIN] = "HjLeast($A, $B)",
    [HJ_OP_MAX] = "HjGreatest($A, $B)",
    [HJ_OP_LESS] = "HjIndicator($A < $B)",
    [HJ_OP_LESS_EQUAL] = "HjIndicator($A <= $B)",
    [HJ_OP_EQUAL] = "HjIndicator($A == $B)",
    [HJ_OP_IF] = "Select($A != 0, $B, $C)",
};

/// Compilers take quadratic time on a long function, so one of more than LONGEST_WHOLE operations is cut into parts.
enum { LONGEST_WHOLE = 4000, PART_LENGTH = 250 };

#define ARGUMENTS "const HjTables *tables, const int index[], const Lanes inputs[]"

/// A name is the number of a C variable, or from -1 downward a place in the array of what later parts need.
static void WriteName(int name, FILE *file) {
  (void)fprintf(file, name < 0 ? "kept[%d]" : "v%d", name < 0 ? -1 - name : name);
}

/// `names` is by node.
static void WriteSpelling(const char *spelling, HjNode node, const int names[], FILE *file) {
  for (const char *next = spelling; *next; next++) {
    if (*next == '$') WriteName(names[node.operands[*++next - 'A']], file);
    else (void)fputc(*next, file);
  }
}

// A choice by a comparison that is at hand takes its mask. Compilers would go by way of the number 0 or 1.
static bool WriteChoice(HjGraph graph, const HjLoopBody *body, HjNode node, const int names[], FILE *file) {
  if (node.op != HJ_OP_IF || body->axis_of[node.operands[0]] != HJ_IN_LOOP || names[node.operands[0]] < 0) return false;
  const HjNode test = HjGraphGetNode(graph, node.operands[0]);
  if (test.op != HJ_OP_LESS && test.op != HJ_OP_LESS_EQUAL && test.op != HJ_OP_EQUAL) return false;
  WriteSpelling(test.op == HJ_OP_LESS    ? "Select($A < $B"
                : test.op == HJ_OP_EQUAL ? "Select($A == $B"
                                         : "Select($A <= $B",
                test, names, file);
  WriteSpelling(", $B, $C)", node, names, file);
  return true;
}

static void WriteLookup(HjLookup lookup, const int names[], FILE *file) {
  (void)fprintf(file, "HjLookUp(tables, %lldLL, %d, (const Lanes[]){", (long long)HjLookupEncode(&lookup),
                lookup.num_arguments);
  for (int i = 0; i < lookup.num_arguments; i++) {
    WriteName(names[lookup.arguments[i]], file);
    (void)fputs(", ", file);
  }
  (void)fputs("})", file);
}

// An integer times a power of two is exact, and has no decimal point for the locale to change.
static void WriteNumber(double value, FILE *file) {
  int exponent;
  double mantissa = frexp(fabs(value), &exponent);
  for (; mantissa != floor(mantissa); exponent--) mantissa *= 2;
  (void)fprintf(file, "Broadcast(%s0x%llxp%d)", value < 0 ? "-" : "", (unsigned long long)mantissa, exponent);
}

static PetscErrorCode WriteTableEntry(HjHoisted *hoisted, int axis, HjFormula formula, FILE *file) {
  PetscFunctionBeginUser;
  int row;
  PetscCall(HjHoistedGetRow(hoisted, axis, formula, &row));
  if (axis == HJ_CONSTANT) (void)fprintf(file, "Broadcast(tables->constants[%d])", row);
  else if (axis == HJ_PER_NODE) (void)fprintf(file, "HjLoadField(tables, %d, index)", row);
  else
    (void)fprintf(file, "%stables->along[%d][%dL * tables->count[%d] + index[%d]])",
                  axis == hoisted->dim - 1 ? "Load(&" : "Broadcast(", axis, row, axis, axis);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WriteInput(const HjKernelFunction *function, HjFormula variable, FILE *file) {
  int input = 0;
  while (function->inputs[input] != variable) input++;
  (void)fprintf(file, "inputs[%d]", input);
}

static PetscErrorCode WriteStatements(HjHoisted *hoisted, const HjKernelFunction *function, const HjLoopBody *body,
                                      const int names[], int start, int end, FILE *file) {
  PetscFunctionBeginUser;
  for (int n = start; n < end; n++) {
    const HjFormula formula = body->nodes[n];
    const HjNode node = HjGraphGetNode(hoisted->graph, formula);
    if (node.op == HJ_OP_LIST) continue;
    (void)fputs(names[formula] < 0 ? "  " : "  const Lanes ", file);
    WriteName(names[formula], file);
    (void)fputs(" = ", file);
    if (node.op == HJ_OP_NUMBER && isfinite(node.value)) WriteNumber(node.value, file);
    else if (body->axis_of[formula] != HJ_IN_LOOP)
      PetscCall(WriteTableEntry(hoisted, body->axis_of[formula], formula, file));
    else if (node.op == HJ_OP_VARIABLE) WriteInput(function, formula, file);
    else if (node.op == HJ_OP_LOOKUP) WriteLookup(HjLookupDecompose(hoisted->graph, node), names, file);
    else if (!WriteChoice(hoisted->graph, body, node, names, file))
      WriteSpelling(spellings[node.op], node, names, file);
    (void)fputs(";\n", file);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Rename the nodes that a later part or the outputs need, and return how many there are.
static int KeepAcrossParts(HjGraph graph, const HjKernelFunction *function, const HjLoopBody *body, int names[]) {
  int num_kept = 0;
  for (int i = 0; i < function->num_outputs; i++)
    if (names[body->outputs[i]] >= 0) names[body->outputs[i]] = -++num_kept;
  for (int n = 0; n < body->num_nodes; n++) {
    const HjNode node = HjGraphGetNode(graph, body->nodes[n]);
    for (int i = 0; body->axis_of[body->nodes[n]] == HJ_IN_LOOP && i < HjOpGetArity(node.op); i++) {
      int *name = &names[node.operands[i]];
      if (*name >= 0 && (*name / PART_LENGTH < n / PART_LENGTH || node.op == HJ_OP_LIST)) *name = -++num_kept;
    }
  }
  return num_kept;
}

// Outputs are written last, so that they may share memory with the inputs.
static PetscErrorCode WriteFunction(HjHoisted *hoisted, const HjKernelFunction *function, FILE *file) {
  PetscFunctionBeginUser;
  HjLoopBody body;
  PetscCall(HjLoopBodyCreate(hoisted, function, &body));
  int *names;
  PetscCall(PetscMalloc1(HjGraphGetSize(hoisted->graph), &names));
  for (int n = 0; n < body.num_nodes; n++) names[body.nodes[n]] = n;
  const int num_parts = body.num_nodes > LONGEST_WHOLE ? (body.num_nodes - 1) / PART_LENGTH + 1 : 0;
  if (num_parts > 0) // It could be too large for the stack.
    (void)fprintf(file, "\nstatic Lanes kept_by_%s[%d];\n", function->name,
                  KeepAcrossParts(hoisted->graph, function, &body, names));
  for (int part = 0; part < num_parts; part++) {
    (void)fprintf(file, "\n__attribute__((noinline)) static void %sPart%d(" ARGUMENTS ", Lanes *restrict kept) {\n",
                  function->name, part);
    const int start = part * PART_LENGTH;
    PetscCall(
        WriteStatements(hoisted, function, &body, names, start, PetscMin(start + PART_LENGTH, body.num_nodes), file));
    (void)fputs("}\n", file);
  }

  (void)fprintf(file, "\nHJ_INLINE void %s(" ARGUMENTS ", Lanes outputs[]) {\n", function->name);
  if (num_parts > 0) (void)fprintf(file, "  Lanes *kept = kept_by_%s;\n", function->name);
  else PetscCall(WriteStatements(hoisted, function, &body, names, 0, body.num_nodes, file));
  for (int part = 0; part < num_parts; part++)
    (void)fprintf(file, "  %sPart%d(tables, index, inputs, kept);\n", function->name, part);
  for (int i = 0; i < function->num_outputs; i++) {
    (void)fprintf(file, "  outputs[%d] = ", i);
    WriteName(names[body.outputs[i]], file);
    (void)fputs(";\n", file);
  }
  (void)fputs("}\n", file);
  PetscCall(PetscFree(names));
  PetscCall(HjLoopBodyDestroy(&body));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEmit(HjGraph graph, const HjKernelRecipe *recipe, char **source, HjHoisted *hoisted) {
  PetscFunctionBeginUser;
  *hoisted = (HjHoisted){.graph = graph, .dim = recipe->dim, .time = recipe->time};
  PetscCall(PetscArraycpy(hoisted->axis_variables, recipe->axis_variables, recipe->dim));

  size_t size;
  FILE *file = open_memstream(source, &size);
  PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the source of a kernel");
  (void)fprintf(file, "#define HJ_DIM %d\n#define HJ_MAX_LANES %d\n%s\n", recipe->dim, recipe->max_lanes,
                recipe->defines ? recipe->defines : "");
  const HjSourceFile sources[] = {
      {"kernel/tables.h", NULL}, {"kernel/functions.h", NULL}, {recipe->stencil_file, recipe->stencil_text}};
  PetscCall(HjSourceFilesWrite(sizeof sources / sizeof *sources, sources, file));
  (void)fputs("#line 1 \"generated functions\"\n", file);
  for (int i = 0; i < recipe->num_functions; i++) PetscCall(WriteFunction(hoisted, &recipe->functions[i], file));
  PetscCheck(fclose(file) == 0, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the source of a kernel");
  PetscFunctionReturn(PETSC_SUCCESS);
}
