#include "solvers/scheme.h"

#include "formula/calculus.h"
#include "meshes/spacings.h"
#include "problem/traits.h"
#include "solvers/boundary.h"
#include "solvers/quadric.h"
#include "solvers/sample.h"

// The formulas of a kernel's pointwise functions, in the order of its structs.
typedef struct {
  int dim, num_unknowns, num_inputs;
  HjFormula *inputs;  // The unknowns, then slopes of shape [axis][side][unknown].
  HjFormula *outputs; // The residuals, speeds of shape [axis][side], and up to one more per pair of unknowns.
  HjAxisRules rules;
} Equation;

static HjFormula *Speed(const Equation *equation, int axis, int side) {
  return &equation->outputs[equation->num_unknowns + 2 * axis + side];
}

static HjFormula *Slope(const Equation *equation, int axis, int side, int unknown) {
  return &equation->inputs[(1 + 2 * axis + side) * equation->num_unknowns + unknown];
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
      *Speed(equation, a, HJ_LOWER) = flow;
      *Speed(equation, a, HJ_UPPER) = HjNegate(graph, flow);
    }
    equation->outputs[b] = residual;
  }
}

static void FormScalarResidual(HjProblem problem, bool may_search, Equation *equation) {
  const int first = equation->dim - problem->num_coordinates;
  const HjFormula(*slopes)[2] = (const HjFormula(*)[2])Slope(equation, first, HJ_LOWER, 0);
  const HjFormula hamiltonian =
      HjNumericalHamiltonian(problem, HjAlongIntegration(problem, problem->scalar.hamiltonian), may_search, slopes,
                             (HjFormula(*)[2])Speed(equation, first, HJ_LOWER), &equation->rules);
  equation->outputs[0] = HjAdd(problem->graph, first ? *Slope(equation, 0, HJ_LOWER, 0) : HJ_ZERO, hamiltonian);
}

// The residuals, and bounds on the speeds. Release with DestroyEquation().
static PetscErrorCode CreateEquation(const HjScheme *scheme, int dim, Equation *equation) {
  PetscFunctionBeginUser;
  HjProblem problem = scheme->problem;
  const int m = problem->num_unknowns;
  *equation = (Equation){.dim = dim, .num_unknowns = m, .num_inputs = m * (1 + 2 * dim)};
  PetscCall(PetscMalloc2(equation->num_inputs, &equation->inputs, m * (1 + m) + 2 * dim, &equation->outputs));
  for (int k = 0; k < equation->num_inputs; k++)
    equation->inputs[k] = k < m ? problem->unknowns[k].formula : HjVariable(problem->graph);
  if (problem->equation == HJ_EQUATION_SCALAR) FormScalarResidual(problem, scheme->march != HJ_MARCH_NONE, equation);
  else FormSectionResidual(problem, equation);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyEquation(Equation *equation) { return PetscFree2(equation->inputs, equation->outputs); }

// `recipe` needs only its stencil file, its own defines and its functions.
static PetscErrorCode Compile(HjGrid grid, HjKernelRecipe recipe, const char *symbol, HjScheme *scheme) {
  PetscFunctionBeginUser;
  HjProblem problem = scheme->problem;
  HjFormula axis_variables[HJ_MAX_AXES];
  for (int a = 0; a < grid->dim; a++) axis_variables[a] = HjAxisGetMeaning(problem, grid, a)->variable;
  char defines[512];
  PetscCall(PetscSNPrintf(defines, sizeof defines, "#define HJ_UNKNOWNS %d\n#define HJ_IS_SCALAR %d\n%s",
                          problem->num_unknowns, problem->equation == HJ_EQUATION_SCALAR, recipe.defines));
  PetscCall(HjSpacingsDefine(grid, defines, sizeof defines));
  recipe.defines = defines;
  recipe.max_lanes = PetscMin(grid->axes[grid->dim - 1].num_nodes, HJ_MIN_ROW); // No block has shorter rows.
  recipe.dim = grid->dim;
  recipe.axis_variables = axis_variables;
  recipe.time = HjIsStepped(problem, grid) ? problem->time.variable : HJ_ZERO;
  PetscCall(HjKernelCreate(grid->comm, problem->graph, &recipe, &scheme->kernel));
  PetscCall(HjKernelGetSymbol(scheme->kernel, symbol, (const void **)&scheme->calls));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjScheme BeginScheme(HjProblem problem, int order) {
  const HjBends bends = problem->equation == HJ_EQUATION_SCALAR ? HjHamiltonianGetBends(problem) : (HjBends){0};
  return (HjScheme){problem, order, .has_inflection = bends.has_inflection, .is_convex = bends.is_convex};
}

static bool UsesValue(HjProblem problem) { return HjProblemUsesUnknowns(problem, problem->scalar.hamiltonian); }

static bool HasTerrain(HjProblem problem) {
  return problem->scalar.num_sources || problem->scalar.num_obstacles || HjProblemHasBounds(problem);
}

// An H that uses S determines the solution by itself. With data on faces alone, Newton's method then needs no march.
// Nor has it one if S falls away from the faces, whose data is then no mere upper bound.
static HjMarchKind ChooseMarch(const HjScheme *scheme, HjGrid grid, HjFormula weights[]) {
  HjProblem problem = scheme->problem;
  if (problem->equation != HJ_EQUATION_SCALAR || problem->has_time || problem->scalar.solves_energy)
    return HJ_MARCH_NONE;
  const HjFormula hamiltonian = problem->scalar.hamiltonian;
  if (UsesValue(problem)) return HasTerrain(problem) ? HJ_MARCH_ITERATIVE : HJ_MARCH_NONE;
  if (!HasTerrain(problem) && !scheme->is_convex && HjHamiltonianRewardsRest(problem)) return HJ_MARCH_NONE;
  HjQuadric quadric;
  bool is_eikonal = scheme->is_convex &&
                    HjQuadricFind(problem->graph, hamiltonian, grid->dim, problem->scalar.gradient, &quadric) &&
                    HjQuadricIsEikonal(problem->graph, &quadric, weights);
  for (int a = 0; a < grid->dim; a++) is_eikonal = is_eikonal && !HjAxisIsStretched(&grid->axes[a]) && weights[a];
  return is_eikonal ? HJ_MARCH_EIKONAL : HJ_MARCH_ITERATIVE;
}

static void MarchByDistance(HjScheme *scheme, HjFormula weights[]) {
  HjProblem problem = scheme->problem;
  const int n = problem->num_coordinates;
  scheme->march = HasTerrain(problem) ? HJ_MARCH_DISTANCE : HJ_MARCH_NONE;
  for (int a = 0; a < n; a++)
    weights[a] = HjParameter(problem->graph, PetscSqr(problem->coordinates[a].upper - problem->coordinates[a].lower));
  weights[n] = HjParameter(problem->graph, scheme->scales.rise > 0 ? PetscSqr(scheme->scales.rise) : 1);
}

// If the residual is a quadric in the searched slopes, give its matrix and its drift. Returns how many terms that is.
static int ExpandQuadric(HjGraph graph, const Equation *equation, HjFormula terms[], bool *has_drift) {
  const int n = equation->dim;
  HjFormula slopes[HJ_MAX_AXES];
  HjQuadric quadric;
  int count = 0;
  if (!equation->rules.searched) return 0;
  for (int a = 0; a < n; a++)
    slopes[a] = equation->rules.searched >> a & 1 ? *Slope(equation, a, HJ_LOWER, 0) : HjVariable(graph);
  if (!HjQuadricFind(graph, equation->outputs[0], n, slopes, &quadric)) return 0;
  for (int a = 0; a <= n; a++)
    for (int b = 0; b <= n; b++) terms[count++] = quadric.matrix[a][b];
  for (int a = 0; a < n; a++) *has_drift |= (terms[count++] = quadric.drift[a]) != HJ_ZERO;
  return count;
}

PetscErrorCode HjSchemeCreateSteady(HjProblem problem, HjGrid grid, int order, HjScheme *scheme) {
  PetscFunctionBeginUser;
  *scheme = BeginScheme(problem, order);
  HjGraph graph = problem->graph;
  const int m = problem->num_unknowns;
  HjFormula weights[HJ_MAX_AXES + 1] = {HJ_ZERO};
  scheme->march = ChooseMarch(scheme, grid, weights);
  Equation equation;
  PetscCall(CreateEquation(scheme, grid->dim, &equation));
  // Exact derivatives replace the bounds. All unknowns share one flow, so the first residual gives the speeds.
  HjFormula *next = Speed(&equation, 0, HJ_LOWER);
  for (int a = 0; a < grid->dim; a++) {
    *next++ = HjDerivative(graph, equation.outputs[0], *Slope(&equation, a, HJ_LOWER, 0));
    *next++ = HjNegate(graph, HjDerivative(graph, equation.outputs[0], *Slope(&equation, a, HJ_UPPER, 0)));
  }
  for (int r = 0; r < m; r++)
    for (int c = 0; c < m; c++) *next++ = HjDerivative(graph, equation.outputs[r], equation.inputs[c]);

  if (scheme->march) scheme->scales = HjHamiltonianGetScales(problem);
  if (scheme->march && equation.rules.dissipative) MarchByDistance(scheme, weights);
  const bool is_eikonal = scheme->march == HJ_MARCH_EIKONAL || scheme->march == HJ_MARCH_DISTANCE;
  HjFormula terms[(HJ_MAX_AXES + 1) * (HJ_MAX_AXES + 2)];
  bool has_drift = false;
  const int num_terms = ExpandQuadric(graph, &equation, terms, &has_drift);
  char defines[256];
  PetscCall(PetscSNPrintf(defines, sizeof defines,
                          "#define HJ_MARCHES %d\n#define HJ_IS_EIKONAL %d\n#define HJ_IS_CONVEX %d\n"
                          "#define HJ_DISSIPATIVE_AXES %u\n#define HJ_SEARCHED_AXES %u\n#define HJ_CONCAVE_AXES %u\n"
                          "#define HJ_HAS_QUADRIC %d\n#define HJ_HAS_DRIFT %d\n",
                          scheme->march != HJ_MARCH_NONE, is_eikonal, scheme->is_convex && !UsesValue(problem),
                          equation.rules.dissipative, equation.rules.searched, equation.rules.concave, num_terms > 0,
                          has_drift));
  const HjKernelFunction functions[] = {
      {"Residual", equation.num_inputs, m, equation.inputs, equation.outputs},
      {"Linearise", equation.num_inputs, (int)(next - equation.outputs), equation.inputs, equation.outputs},
      {"Weigh", 0, is_eikonal ? grid->dim + 1 : 0, equation.inputs, weights},
      {"Expand", equation.num_inputs, num_terms, equation.inputs, terms},
  };
  const HjKernelRecipe recipe = {
      .stencil_file = "solvers/stencils/steady.c", .defines = defines, .num_functions = 4, .functions = functions};
  const PetscErrorCode status = Compile(grid, recipe, "hj_steady_kernel", scheme);
  PetscCall(DestroyEquation(&equation));
  PetscFunctionReturn(status);
}

// A bound on how fast the unknowns decay by themselves. Coupling between them, as by a magnetic field, turns rather
// than damps, for which steps must be shorter. Where that depends on the state it is left to the error estimate.
static HjFormula FormFriction(HjProblem problem, const Equation *equation) {
  HjGraph graph = problem->graph;
  const int m = problem->num_unknowns;
  const bool is_scalar = problem->equation == HJ_EQUATION_SCALAR;
  HjFormula friction = HJ_ZERO;
  for (int r = 0; r < m; r++) {
    HjFormula sum = HJ_ZERO;
    for (int c = 0; c < m; c++) {
      const HjFormula rate =
          HjDerivative(graph, is_scalar ? problem->scalar.hamiltonian : problem->section.force[r], equation->inputs[c]);
      if (r != c && HjDependsOn(graph, rate, m, equation->inputs)) continue;
      sum = HjAdd(graph, sum, HjMul(graph, HjNumber(graph, r == c ? 1 : 3), HjAbs(graph, rate)));
    }
    friction = HjMax(graph, friction, sum);
  }
  for (int a = 0; a < equation->dim && is_scalar; a++)
    friction = HjSubstitute(graph, friction, 1, &problem->scalar.gradient[a], Slope(equation, a, HJ_LOWER, 0));
  return friction;
}

PetscErrorCode HjSchemeCreateEvolution(HjProblem problem, HjGrid grid, int order, HjScheme *scheme) {
  PetscFunctionBeginUser;
  *scheme = BeginScheme(problem, order);
  Equation equation;
  PetscCall(CreateEquation(scheme, grid->dim, &equation));
  HjFormula *friction = Speed(&equation, grid->dim, HJ_LOWER);
  *friction = FormFriction(problem, &equation);

  const HjFormula value = problem->unknowns[0].formula;
  const HjFormula bounded[] = {HjKeepBetweenBounds(problem, value, true), HjKeepBetweenBounds(problem, value, false)};
  const HjKernelFunction functions[] = {
      {"Motion", equation.num_inputs, (int)(friction + 1 - equation.outputs), equation.inputs, equation.outputs},
      {"Bound", 1, 1, equation.inputs, &bounded[0]},
      {"BoundStill", 1, 1, equation.inputs, &bounded[1]},
  };

  char defines[128];
  PetscCall(PetscSNPrintf(defines, sizeof defines,
                          "#define HJ_ORDER %d\n#define HJ_IS_TUBE %d\n#define HJ_HAS_INFLECTION %d\n", order,
                          problem->scalar.is_tube, scheme->has_inflection));
  const HjKernelRecipe recipe = {
      .stencil_file = "solvers/stencils/evolution.c", .defines = defines, .num_functions = 3, .functions = functions};
  const PetscErrorCode status = Compile(grid, recipe, "hj_evolution_kernel", scheme);
  PetscCall(DestroyEquation(&equation));
  PetscFunctionReturn(status);
}

PetscErrorCode HjSchemeDestroy(HjScheme *scheme) { return HjKernelDestroy(&scheme->kernel); }

PetscErrorCode HjBlockCreate(const HjScheme *scheme, HjGrid grid, HjBlock *block) {
  PetscFunctionBeginUser;
  *block = (HjBlock){.order = scheme->order};
  double *coordinates[HJ_MAX_AXES];
  for (int a = 0; a < grid->dim; a++) {
    block->inverse_spacing[a] = 1 / fabs(HjAxisGetSpacing(&grid->axes[a]));
    block->inverse_nodes[a] = 1.0 / grid->axes[a].num_nodes;
    for (int side = 0; side < 2; side++) block->faces[a][side].kind = HjFaceGetKind(scheme->problem, grid, a, side);
    PetscCall(PetscMalloc1(grid->block.count[a], &coordinates[a]));
    for (int i = 0; i < grid->block.count[a]; i++)
      coordinates[a][i] = HjAxisGetCoordinate(&grid->axes[a], grid->block.start[a] + i);
  }
  PetscCall(HjTablesCreate(scheme->kernel, grid->block.count, (const double *const *)coordinates, &block->tables));
  for (int a = 0; a < grid->dim; a++) PetscCall(PetscFree(coordinates[a]));
  PetscCall(HjSpacingsCreate(grid, scheme->order, block->spacings));
  const size_t line_length = (size_t)grid->block.count[grid->dim - 1] + 2 * HJ_HALO_WIDTH + 1;
  PetscCall(PetscMalloc1(2 * line_length * (size_t)scheme->problem->num_unknowns, &block->scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjBlockDestroy(HjBlock *block) {
  PetscFunctionBeginUser;
  PetscCall(HjTablesDestroy(&block->tables));
  PetscCall(HjSpacingsDestroy(block->spacings));
  PetscCall(PetscFree(block->scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}
