// The bundle against closed forms: durations of either sign, stops, and paths that fail among sound ones.
#include <math.h>

#include "flow/bundle.h"
#include "testing.h"

enum { COUNT = 4 };

// t' = 1 and y' = y^2, so that y = 1/(1/y0 - t).
static void Square(void *context, int first, int count, const double *const state[], double *const rates[]) {
  (void)context, (void)first;
  for (int i = 0; i < count; i++) {
    rates[0][i] = 1;
    rates[1][i] = state[1][i] * state[1][i];
  }
}

static void StayBelowThree(void *context, int first, int count, const double *const state[], double margins[]) {
  (void)context, (void)first;
  for (int i = 0; i < count; i++) margins[i] = 3 - state[1][i];
}

static void Run(HjBundleRecipe recipe, double t[], double y[], HjPathStatus statuses[]) {
  HjBundle bundle;
  double *state[] = {t, y};
  recipe.size = 2;
  recipe.tolerance = 1e-12;
  recipe.get_rates = Square;
  assert_int_equal(HjBundleCreate(&recipe, &bundle), 0);
  assert_int_equal(HjBundleStart(bundle, COUNT, state, NULL, (double[]){1, -3, 1, 0.25}), 0);
  for (int n = 1; n <= 3; n++) assert_int_equal(HjBundleAdvance(bundle, n / 3.0), 0);
  for (int i = 0; i < COUNT; i++) statuses[i] = HjBundleGetStatus(bundle, i);
  assert_int_equal(HjBundleDestroy(&bundle), 0);
}

static void TestBlowUpSparesTheOthers(void **state) {
  (void)state;
  double t[COUNT] = {0}, y[COUNT] = {0.5, 1, 2, NAN};
  HjPathStatus statuses[COUNT];
  Run((HjBundleRecipe){0}, t, y, statuses);
  assert_true(statuses[0] == HJ_PATH_MOVING && fabs(y[0] - 1) < 1e-11);
  assert_true(statuses[1] == HJ_PATH_MOVING && fabs(y[1] - 0.25) < 1e-11);
  assert_true(statuses[2] == HJ_PATH_FAILED && fabs(t[2] - 0.5) < 1e-10);
  assert_true(statuses[3] == HJ_PATH_FAILED && t[3] == 0);
}

static void TestStopsAreLocated(void **state) {
  (void)state;
  double t[COUNT] = {0}, y[COUNT] = {0.5, 4, 2, 2.5};
  HjPathStatus statuses[COUNT];
  Run((HjBundleRecipe){.get_margins = StayBelowThree, .is_rough = true}, t, y, statuses);
  assert_true(statuses[0] == HJ_PATH_MOVING && fabs(y[0] - 1) < 1e-10);
  assert_true(statuses[1] == HJ_PATH_STOPPED && t[1] == 0);
  assert_true(statuses[2] == HJ_PATH_STOPPED && fabs(t[2] - 1.0 / 6) < 1e-10);
  assert_true(statuses[3] == HJ_PATH_STOPPED && fabs(t[3] - 1.0 / 15) < 1e-10);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  const struct CMUnitTest tests[] = {cmocka_unit_test(TestBlowUpSparesTheOthers),
                                     cmocka_unit_test(TestStopsAreLocated)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(PetscFinalize());
  return failures;
}
