// The labels and orders of a study's rows, from errors that are made up.

#include "analysis/study/table.h"

#include "testing.h"

enum { NUM_LEVELS = 5 };

static HjNamedFormula unknown = {.name = "S"};
static struct HjProblem_ problem = {.num_coordinates = 1, .num_unknowns = 1, .unknowns = &unknown};

static double GetError(int level) { return 1e-3 / exp2(5 * level); }

static HjStudyTable MakeTable(void) {
  HjStudyTable table = {
      .problem = &problem, .order = 5, .dim = 1, .num_fields = 1, .num_levels = NUM_LEVELS, .num_done = NUM_LEVELS};
  for (int k = 0; k < NUM_LEVELS; k++) {
    const HjNorms errors = {{GetError(k), GetError(k), GetError(k)}};
    table.levels[k] = (HjStudyLevel){.axes = {{.num_nodes = (16 << k) + 1, .upper = 1}},
                                     .sizes = {1},
                                     .errors = {[HJ_AGAINST_EXACT] = {errors}, [HJ_AGAINST_FINER] = {errors}}};
  }
  return table;
}

static void AssertRow(const HjStudyTable *table, HjReference reference, int level, const char *note, bool has_order) {
  const HjStudyRow row = HjStudyTableGetRow(table, reference, 0, level);
  assert_string_equal(HjStudyRowGetNote(&row), note);
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
    assert_true(has_order ? fabs(row.orders.of[norm] - 5) < 1e-12 : isnan(row.orders.of[norm]));
}

static void AlgebraicErrorSpoilsItsRowAndTheNextOrder(void **state) {
  (void)state;
  HjStudyTable table = MakeTable();
  table.levels[1].algebraic_error = 0.05 * GetError(1);
  table.levels[2].algebraic_error = 0.2 * GetError(2);
  AssertRow(&table, HJ_AGAINST_EXACT, 1, "", true);
  AssertRow(&table, HJ_AGAINST_EXACT, 2, "algebraic error", false);
  AssertRow(&table, HJ_AGAINST_EXACT, 3, "", false);
  AssertRow(&table, HJ_AGAINST_EXACT, 4, "", true);
}

static void AlgebraicErrorOfTheFinerLevelCountsToo(void **state) {
  (void)state;
  HjStudyTable table = MakeTable();
  table.levels[4].algebraic_error = 0.2 * GetError(3);
  AssertRow(&table, HJ_AGAINST_FINER, 2, "", true);
  AssertRow(&table, HJ_AGAINST_FINER, 3, "algebraic error", false);
  AssertRow(&table, HJ_AGAINST_FINER, 4, "algebraic error", false);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(AlgebraicErrorSpoilsItsRowAndTheNextOrder),
                                     cmocka_unit_test(AlgebraicErrorOfTheFinerLevelCountsToo)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
