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

/// `names` gives, by node, the number of the C variable that holds it.
static void WriteOperation(HjNode node, const int names[], FILE *file) {
  for (const char *next = spellings[node.op]; *next; next++) {
    if (*next == '$') (void)fprintf(file, "v%d", names[node.operands[*++next - 'A']]);
    else (void)fputc(*next, file);
  }
}

static void WriteLookup(HjLookup lookup, const int names[], FILE *file) {
  (void)fprintf(file, "HjLookUp(tables, %lldLL, %d, (const Lanes[]){", (long long)HjLookupEncode(&lookup),
                lookup.num_arguments);
  for (int i = 0; i < lookup.num_arguments; i++) (void)fprintf(file, "v%d, ", names[lookup.arguments[i]]);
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

// Outputs are written last, so that they may share memory with the inputs.
static PetscErrorCode WriteFunction(HjHoisted *hoisted, const HjKernelFunction *function, FILE *file) {
  PetscFunctionBeginUser;
  HjLoopBody body;
  PetscCall(HjLoopBodyCreate(hoisted, function, &body));
  int *names;
  PetscCall(PetscMalloc1(HjGraphGetSize(hoisted->graph), &names));
  (void)fprintf(
      file, "\nHJ_INLINE void %s(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]) {\n",
      function->name);
  for (int n = 0; n < body.num_nodes; n++) {
    const HjFormula formula = body.nodes[n];
    const HjNode node = HjGraphGetNode(hoisted->graph, formula);
    if (node.op == HJ_OP_LIST) continue;
    names[formula] = n;
    (void)fprintf(file, "  const Lanes v%d = ", n);
    if (node.op == HJ_OP_NUMBER && isfinite(node.value)) WriteNumber(node.value, file);
    else if (body.axis_of[formula] != HJ_IN_LOOP)
      PetscCall(WriteTableEntry(hoisted, body.axis_of[formula], formula, file));
    else if (node.op == HJ_OP_VARIABLE) WriteInput(function, formula, file);
    else if (node.op == HJ_OP_LOOKUP) WriteLookup(HjLookupDecompose(hoisted->graph, node), names, file);
    else WriteOperation(node, names, file);
    (void)fputs(";\n", file);
  }
  for (int i = 0; i < function->num_outputs; i++)
    (void)fprintf(file, "  outputs[%d] = v%d;\n", i, names[body.outputs[i]]);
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
  const HjSource sources[] = {
      {"kernel/tables.h", NULL}, {"kernel/functions.h", NULL}, {recipe->stencil_file, recipe->stencil_text}};
  PetscCall(HjSourcesWrite(sizeof sources / sizeof *sources, sources, file));
  (void)fputs("#line 1 \"generated functions\"\n", file);
  for (int i = 0; i < recipe->num_functions; i++) PetscCall(WriteFunction(hoisted, &recipe->functions[i], file));
  PetscCheck(fclose(file) == 0, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the source of a kernel");
  PetscFunctionReturn(PETSC_SUCCESS);
}
