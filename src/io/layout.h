// What a result file holds besides the values of its fields.
#pragma once

#include "meshes/grid.h"

#define HJ_FORMAT_VERSION 1

/// Fields that share their axes.
typedef struct {
  int dim;
  bool has_time; ///< If set, it is the first axis.
  HjAxis axes[HJ_MAX_AXES];
  const char *axis_names[HJ_MAX_AXES];
  int num_fields;
  const char **field_names;
} HjLayout;

/// The run that a result came from.
typedef struct {
  const char *problem;    ///< The text of the problem file.
  const char *parameters; ///< "a=1,b=0.5", with every value exact.
  const char *options;
  int order;
  bool is_spacetime;
} HjOrigin;

/// The box of all nodes.
static inline HjBox HjLayoutGetBox(const HjLayout *layout) {
  HjBox box = {0};
  for (int d = 0; d < layout->dim; d++) box.count[d] = layout->axes[d].num_nodes;
  return box;
}

static inline size_t HjLayoutCountNodes(const HjLayout *layout) {
  const HjBox box = HjLayoutGetBox(layout);
  return HjBoxGetSize(layout->dim, &box);
}
