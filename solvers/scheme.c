#include "solvers/scheme.h"

#include "formula/calculus.h"
#include "solvers/hamiltonian.h"
#include "solvers/sample.h"

// The formulas behind the kernel's Point and Linear, in the same order.
typedef struct {
  int dim, num_unknowns;
  HjFormula *inputs;  // The unknowns, then slopes of shape [axis][side][unknown].
  HjFormula *outputs; // The residuals, speeds of shape [axis][side], and the coupling of shape [unknown][unknown].
} Equation;

static HjFormula *Slope(const Equation *equation, int axis, int side, int unknown) {
  return &equation->inputs[(1 + 2 * axis + side) * equation->num_unknowns + unknown];
}

HjFormula HjAlongIntegration(HjProblem problem, HjFormula term) {
  return problem->has_time && problem->time.upper < problem->time.lower ? HjNegate(problem->graph, term) : term;
}

static void FormSectionResidual(HjProblem problem, const Equation *equation) {
  HjGraph graph = problem->graph;
  const int first = equation->dim - problem->num_coordinates;
  for (int b = 0; b < equation->num_unknowns; b++) {
    HjFormula residual = HjNegate(graph, HjAlongIntegration(problem, problem->section.force[b]));
    for (int a = 0; a < equation->dim; a++) {
      const HjFormula flow = a < first ? HJ_ONE : HjAlongIntegration(problem, problem->section.flow[a - first]);
      const HjFormula upwind = HjIf(graph, HjBinary(graph, HJ_OP_LESS, HJ_ZERO, flow), *Slope(equation, a, HJ_LOWER, b),
                                    *Slope(equation, a, HJ_UPPER, b));
      residual = HjAdd(graph, residual, HjMul(graph, flow, upwind));
    }
    equation->outputs[b] = residual;
  }
}

static void FormScalarResidual(HjProblem problem, const Equation *equation) {
  const int first = equation->dim - problem->num_coordinates;
  const HjFormula(*slopes)[2] = (const HjFormula(*)[2])Slope(equation, first, HJ_LOWER, 0);
  const HjFormula hamiltonian =
      HjNumericalHamiltonian(problem, HjAlongIntegration(problem, problem->scalar.hamiltonian), slopes);
  equation->outputs[0] = HjAdd(problem->graph, first ? *Slope(equation, 0, HJ_LOWER, 0) : HJ_ZERO, hamiltonian);
}

// All unknowns share one flow, so the first residual gives the speeds.
static void FormDerivatives(HjGraph graph, const Equation *equation) {
  HjFormula *next = equation->outputs + equation->num_unknowns;
  for (int a = 0; a < equation->dim; a++) {
    *next++ = HjDerivative(graph, equation->outputs[0], *Slope(equation, a, HJ_LOWER, 0));
    *next++ = HjNegate(graph, HjDerivative(graph, equation->outputs[0], *Slope(equation, a, HJ_UPPER, 0)));
  }
  for (int r = 0; r < equation->num_unknowns; r++)
    for (int c = 0; c < equation->num_unknowns; c++)
      *next++ = HjDerivative(graph, equation->outputs[r], equation->inputs[c]);
}

static PetscErrorCode Compile(HjGrid grid, int shortest_row, int num_inputs, int num_outputs, const Equation *equation,
                              HjScheme *scheme) {
  PetscFunctionBeginUser;
  HjProblem problem = scheme->problem;
  HjFormula axis_variables[HJ_MAX_AXES];
  for (int a = 0; a < grid->dim; a++) axis_variables[a] = HjAxisGetMeaning(problem, grid, a)->variable;
  char defines[128];
  PetscCall(PetscSNPrintf(defines, sizeof defines, "#define HJ_UNKNOWNS %d\n#define HJ_IS_SCALAR %d\n",
                          problem->num_unknowns, problem->equation == HJ_EQUATION_SCALAR));
  const HjKernelFunction functions[] = {
      {"Residual", num_inputs, problem->num_unknowns, equation->inputs, equation->outputs},
      {"Linearise", num_inputs, num_outputs, equation->inputs, equation->outputs},
  };
  const HjKernelRecipe recipe = {.stencil_file = "solvers/stencils/steady.c",
                                 .defines = defines,
                                 .max_lanes = shortest_row,
                                 .dim = grid->dim,
                                 .axis_variables = axis_variables,
                                 .num_functions = 2,
                                 .functions = functions};
  PetscCall(HjKernelCreate(grid->comm, problem->graph, &recipe, &scheme->kernel));
  PetscCall(HjKernelGetSymbol(scheme->kernel, "hj_steady_kernel", (const void **)&scheme->calls));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSchemeCreate(HjProblem problem, HjGrid grid, int order, int shortest_row, HjScheme *scheme) {
  PetscFunctionBeginUser;
  *scheme = (HjScheme){.problem = problem, .order = order};
  const int m = problem->num_unknowns, num_inputs = m * (1 + 2 * grid->dim), num_outputs = m * (1 + m) + 2 * grid->dim;
  Equation equation = {.dim = grid->dim, .num_unknowns = m};
  PetscCall(PetscMalloc2(num_inputs, &equation.inputs, num_outputs, &equation.outputs));
  for (int k = 0; k < num_inputs; k++)
    equation.inputs[k] = k < m ? problem->unknowns[k].formula : HjVariable(problem->graph);

  if (problem->equation == HJ_EQUATION_SCALAR) FormScalarResidual(problem, &equation);
  else FormSectionResidual(problem, &equation);
  FormDerivatives(problem->graph, &equation);
  const PetscErrorCode status = Compile(grid, shortest_row, num_inputs, num_outputs, &equation, scheme);
  PetscCall(PetscFree2(equation.inputs, equation.outputs));
  PetscFunctionReturn(status);
}

PetscErrorCode HjSchemeDestroy(HjScheme *scheme) { return HjKernelDestroy(&scheme->kernel); }
