#include "analysis/plot/choice.h"

#include "problem/document.h"

#define NO_AXIS (-1)

static int Find(int count, const char *const names[], const char *name) {
  for (int i = 0; name && i < count; i++)
    if (strcmp(names[i], name) == 0) return i;
  return -1;
}

// The first coordinate that is neither shown nor fixed.
static int FindFreeAxis(const HjSketch *sketch) {
  const HjLayout *layout = &sketch->stored.layout;
  for (int d = layout->has_time; d < layout->dim; d++)
    if (isnan(sketch->point[d]) && d != sketch->axes[0] && d != sketch->axes[1]) return d;
  return NO_AXIS;
}

static PetscErrorCode ChooseAxes(HjSketch *sketch) {
  PetscFunctionBeginUser;
  const HjPlotRequest *request = sketch->request;
  const HjLayout *layout = &sketch->stored.layout;
  int *axes = sketch->axes;
  axes[0] = Find(layout->dim, layout->axis_names, request->x);
  axes[1] = Find(layout->dim, layout->axis_names, request->y);
  PetscCheck(!request->x || axes[0] != NO_AXIS, sketch->comm, HJ_ERROR_INPUT, "-x %s: the axes of %s are %s",
             request->x, request->result, HjListWords(&sketch->arena, layout->dim, layout->axis_names));
  if (axes[0] == NO_AXIS) axes[0] = FindFreeAxis(sketch);
  if (axes[0] == NO_AXIS && layout->has_time && isnan(sketch->point[0])) axes[0] = 0;
  if (!request->y) axes[1] = FindFreeAxis(sketch);
  PetscCheck(axes[0] != NO_AXIS, sketch->comm, HJ_ERROR_INPUT,
             "no axis of %s is left to draw across; fix fewer with -at, or use probe for a single point",
             request->result);
  PetscCheck(axes[0] != axes[1], sketch->comm, HJ_ERROR_INPUT,
             "%s is both across and upward; give -x or -y another name", layout->axis_names[axes[0]]);
  for (int i = 0; i < 2; i++)
    PetscCheck(axes[i] == NO_AXIS || isnan(sketch->point[axes[i]]), sketch->comm, HJ_ERROR_INPUT,
               "-at fixes %s, which -%c shows; leave one of the two out", layout->axis_names[axes[i]], "xy"[i]);
  sketch->has_contours = axes[1] != NO_AXIS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseFields(HjSketch *sketch) {
  PetscFunctionBeginUser;
  const HjPlotRequest *request = sketch->request;
  const HjLayout *layout = &sketch->stored.layout;
  const char *text = request->field;
  if (request->y && !sketch->has_contours) {
    PetscCheck(!text, sketch->comm, HJ_ERROR_INPUT, "-y %s: with -field, it must be one of the axes %s", request->y,
               HjListWords(&sketch->arena, layout->dim, layout->axis_names));
    text = request->y;
  }
  sketch->fields = HjSketchSplit(sketch, text ? text : layout->field_names[0]);
  PetscCheck(!sketch->has_contours || sketch->fields.count == 1, sketch->comm, HJ_ERROR_INPUT,
             "-field %s: contours show one field; for a line plot of several, give them to -y", text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The defaults are nodes, so that nothing need be interpolated or read around them.
static PetscErrorCode ChoosePoint(HjSketch *sketch) {
  PetscFunctionBeginUser;
  const HjLayout *layout = &sketch->stored.layout;
  double inside[HJ_MAX_AXES];
  for (int d = 0; d < layout->dim; d++) inside[d] = layout->axes[d].lower;
  for (int d = 0; d < layout->dim; d++) {
    const HjAxis *axis = &layout->axes[d];
    const bool is_time = layout->has_time && d == 0;
    if (!isnan(sketch->point[d])) {
      inside[d] = sketch->point[d];
      PetscCheck(HjInterpolantMoveTo(sketch->stored.interpolant, inside), sketch->comm, HJ_ERROR_INPUT,
                 "-at %s=%.12g lies outside %s, where it runs from %.12g to %.12g", layout->axis_names[d],
                 sketch->point[d], sketch->request->result, axis->lower, axis->upper);
    } else if (!is_time) sketch->point[d] = HjAxisGetCoordinate(axis, axis->num_nodes / 2);
    else if (sketch->has_contours || sketch->fields.count > 1) sketch->point[d] = axis->upper;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSketchChooseSlice(HjSketch *sketch) {
  PetscFunctionBeginUser;
  const HjLayout *layout = &sketch->stored.layout;
  for (int d = 0; d < layout->dim; d++) sketch->point[d] = NAN;
  if (sketch->request->at)
    PetscCall(HjProblemReadValues(sketch->stored.problem, "-at", sketch->request->at, layout->dim, layout->axis_names,
                                  sketch->point));
  PetscCall(ChooseAxes(sketch));
  PetscCall(ChooseFields(sketch));
  PetscCall(ChoosePoint(sketch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSketchReadField(HjSketch *sketch, const char *option, const char *text, HjFormula *formula) {
  PetscFunctionBeginUser;
  const HjStored *stored = &sketch->stored;
  const HjLayout *layout = &stored->layout;
  const int field = Find(layout->num_fields, layout->field_names, text);
  PetscCheck(field >= 0 || !stored->is_auxiliary, sketch->comm, HJ_ERROR_INPUT, "%s %s: the fields of %s are %s",
             option, text, stored->path, HjListWords(&sketch->arena, layout->num_fields, layout->field_names));
  if (field >= 0) *formula = stored->fields[field].formula;
  else PetscCall(HjProblemReadFormula(stored->problem, option, text, HJ_FORMULA_SOLUTION, formula));
  PetscFunctionReturn(PETSC_SUCCESS);
}
