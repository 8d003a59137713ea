// The speed baseline: problems/cylinder.yaml, solved with PETSc's stock parts and nothing else.
//
// The residual takes six-point upwind-biased differences on a DMDA. Newton-GMRES differences that residual for its
// Jacobian action, under ILU of the first-order upwind Jacobian, and PETSc sequences the grids from 33 x 32.
// -snes_grid_sequence 4 ends on 513 x 512. It runs on one rank and prints one line of JSON.
//
// Rows run down from the rim and columns around the cylinder. The unknowns are the speeds in those two directions,
// -p_x and p_theta, which stay positive: upwind is always toward smaller indices.
#include <petscdmda.h>
#include <petscsnes.h>

enum { DOWN, AROUND, NUM_SPEEDS };
enum { WIDTH = 6, UPWIND = 3, COARSE_ROWS = 33, COARSE_COLUMNS = 32 };

typedef struct {
  double speed[NUM_SPEEDS];
} Speeds;

static const double height = 2, friction[NUM_SPEEDS] = {0.5, 0.2}, gravity[NUM_SPEEDS] = {1, 0};

// Sixty times the slope at the k-th of six nodes of unit spacing.
static const double slopes[WIDTH][WIDTH] = {
    {-137, 300, -300, 200, -75, 12}, {-12, -65, 120, -60, 20, -3}, {3, -30, -20, 60, -15, 2},
    {-2, 15, -60, 20, 30, -3},       {3, -20, 60, -120, 65, 12},   {-12, 75, -200, 300, -300, 137},
};

static double GetRowSpacing(const DMDALocalInfo *grid) { return height / (grid->my - 1); }
static double GetColumnSpacing(const DMDALocalInfo *grid) { return 2 * PETSC_PI / grid->mx; }

static Speeds GetRimSpeeds(double angle) { return (Speeds){{1 + 0.3 * cos(angle), 0.5 + 0.25 * sin(angle)}}; }

static PetscErrorCode FormResidual(DMDALocalInfo *grid, void *state, void *residual, void *context) {
  (void)context;
  Speeds **u = state, **f = residual;
  const double row_spacing = GetRowSpacing(grid), column_spacing = GetColumnSpacing(grid);
  for (PetscInt column = 0; column < grid->mx; column++) {
    const Speeds rim = GetRimSpeeds(column * column_spacing);
    for (int c = 0; c < NUM_SPEEDS; c++) f[0][column].speed[c] = (u[0][column].speed[c] - rim.speed[c]) / row_spacing;
  }

  const double down_scale = 1 / (60 * row_spacing), around_scale = 1 / (60 * column_spacing);
  for (PetscInt row = 1; row < grid->my; row++) {
    const PetscInt top = PetscClipInterval(row - UPWIND, 0, grid->my - WIDTH);
    for (PetscInt column = 0; column < grid->mx; column++) {
      const double *here = u[row][column].speed;
      Speeds sum;
      for (int c = 0; c < NUM_SPEEDS; c++) {
        double down = 0, around = 0;
        for (int k = 0; k < WIDTH; k++) {
          down += slopes[row - top][k] * u[top + k][column].speed[c];
          around += slopes[UPWIND][k] * u[row][column - UPWIND + k].speed[c];
        }
        sum.speed[c] =
            here[DOWN] * down_scale * down + here[AROUND] * around_scale * around + friction[c] * here[c] - gravity[c];
      }
      f[row][column] = sum;
    }
  }
  return 0;
}

// The blocks of one node's equations: by its own speeds, by those above it, and by those before it.
static void GetUpwindBlocks(const double rates[NUM_SPEEDS], Speeds **u, PetscInt row, PetscInt column,
                            double blocks[NUM_SPEEDS][3][NUM_SPEEDS]) {
  const double *here = u[row][column].speed;
  const double *upwind[NUM_SPEEDS] = {u[row - 1][column].speed, u[row][column - 1].speed};
  for (int c = 0; c < NUM_SPEEDS; c++) {
    blocks[c][0][c] += friction[c];
    for (int axis = 0; axis < NUM_SPEEDS; axis++) {
      blocks[c][0][axis] += (here[c] - upwind[axis][c]) * rates[axis];
      blocks[c][0][c] += here[axis] * rates[axis];
      blocks[c][1 + axis][c] = -here[axis] * rates[axis];
    }
  }
}

static PetscErrorCode Assemble(Mat matrix) {
  PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode FormPreconditioner(DMDALocalInfo *grid, void *state, Mat action, Mat matrix, void *context) {
  (void)context;
  const double rates[NUM_SPEEDS] = {1 / GetRowSpacing(grid), 1 / GetColumnSpacing(grid)};
  const double rim_block[] = {rates[DOWN], 0, 0, rates[DOWN]};
  for (PetscInt row = 0; row < grid->my; row++)
    for (PetscInt column = 0; column < grid->mx; column++) {
      const MatStencil nodes[] = {{.j = row, .i = column}, {.j = row - 1, .i = column}, {.j = row, .i = column - 1}};
      double blocks[NUM_SPEEDS][3][NUM_SPEEDS] = {0};
      if (row > 0) GetUpwindBlocks(rates, state, row, column, blocks);
      PetscCall(MatSetValuesBlockedStencil(matrix, 1, nodes, row > 0 ? 3 : 1, nodes,
                                           row > 0 ? &blocks[0][0][0] : rim_block, INSERT_VALUES));
    }
  PetscCall(Assemble(matrix));
  return Assemble(action);
}

// Follow the characteristic from the rim for a time, in closed form: give its speeds and where it has come to.
static Speeds Follow(double angle, double time, double position[NUM_SPEEDS]) {
  Speeds now = GetRimSpeeds(angle);
  for (int c = 0; c < NUM_SPEEDS; c++) {
    const double terminal = gravity[c] / friction[c], excess = now.speed[c] - terminal,
                 decay = exp(-friction[c] * time);
    now.speed[c] = terminal + excess * decay;
    position[c] = (c == AROUND ? angle : 0) + terminal * time + excess * (1 - decay) / friction[c];
  }
  return now;
}

// Shoot at the point, correcting the time by the miss in depth and the angle by the rest. The map contracts.
static Speeds GetExactSpeeds(double depth, double angle, double *start, double *time) {
  for (;;) {
    double position[NUM_SPEEDS];
    const Speeds now = Follow(*start, *time, position);
    const double delay = (depth - position[DOWN]) / now.speed[DOWN];
    const double turn = angle - position[AROUND] - delay * now.speed[AROUND];
    if (fabs(delay) + fabs(turn) < 1e-14) return now;
    *time += delay;
    *start += turn;
  }
}

static PetscErrorCode MeasureError(SNES snes, double *error) {
  DM dm;
  Vec solution;
  DMDALocalInfo grid;
  Speeds **u;
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(SNESGetSolution(snes, &solution));
  PetscCall(DMDAGetLocalInfo(dm, &grid));
  PetscCall(DMDAVecGetArrayRead(dm, solution, &u));
  *error = 0;
  for (PetscInt column = 0; column < grid.mx; column++) {
    const double angle = column * GetColumnSpacing(&grid);
    double start = angle, time = 0;
    for (PetscInt row = 0; row < grid.my; row++) {
      const Speeds exact = GetExactSpeeds(row * GetRowSpacing(&grid), angle, &start, &time);
      for (int c = 0; c < NUM_SPEEDS; c++) *error = fmax(*error, fabs(u[row][column].speed[c] - exact.speed[c]));
    }
  }
  return DMDAVecRestoreArrayRead(dm, solution, &u);
}

// The coarsest grid, with the rim's speeds on every row as the first guess.
static PetscErrorCode CreateCoarseGrid(DM *dm, Vec *guess) {
  PetscCall(DMDACreate2d(PETSC_COMM_SELF, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, COARSE_COLUMNS,
                         COARSE_ROWS, 1, 1, NUM_SPEEDS, UPWIND, NULL, NULL, dm));
  PetscCall(DMSetFromOptions(*dm));
  PetscCall(DMSetUp(*dm));
  PetscCall(DMDASNESSetFunctionLocal(*dm, INSERT_VALUES, FormResidual, NULL));
  PetscCall(DMDASNESSetJacobianLocal(*dm, FormPreconditioner, NULL));

  DMDALocalInfo grid;
  Speeds **u;
  PetscCall(DMDAGetLocalInfo(*dm, &grid));
  PetscCall(DMCreateGlobalVector(*dm, guess));
  PetscCall(DMDAVecGetArray(*dm, *guess, &u));
  for (PetscInt row = 0; row < grid.my; row++)
    for (PetscInt column = 0; column < grid.mx; column++)
      u[row][column] = GetRimSpeeds(column * GetColumnSpacing(&grid));
  return DMDAVecRestoreArray(*dm, *guess, &u);
}

int main(int argc, char **argv) {
  PetscCall(PetscOptionsInsertString(NULL, "-dm_mat_type baij -snes_mf_operator -ksp_rtol 1e-3"));
  PetscCall(PetscOptionsInsertString(NULL, "-snes_rtol 1e-7 -snes_stol 0"));
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  DM dm;
  Vec guess;
  SNES snes;
  PetscCall(CreateCoarseGrid(&dm, &guess));
  PetscCall(SNESCreate(PETSC_COMM_SELF, &snes));
  PetscCall(SNESSetDM(snes, dm));
  PetscCall(SNESSetFromOptions(snes));

  const double began = MPI_Wtime();
  PetscCall(SNESSolve(snes, NULL, guess));
  const double seconds = MPI_Wtime() - began;

  PetscInt iterations;
  double error = NAN;
  PetscCall(SNESGetLinearSolveIterations(snes, &iterations));
  PetscCall(MeasureError(snes, &error));
  printf("{\"solve_seconds\": %g, \"linear_iterations\": %" PetscInt_FMT ", \"error_linf\": %g}\n", seconds, iterations,
         error);
  PetscCall(SNESDestroy(&snes));
  PetscCall(VecDestroy(&guess));
  PetscCall(DMDestroy(&dm));
  return PetscFinalize();
}
