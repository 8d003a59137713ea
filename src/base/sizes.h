// Sizes that the library and the run-time kernels share.
#pragma once

#define HJ_MAX_COORDINATES 6                 ///< Of a grid.
#define HJ_MAX_AXES (HJ_MAX_COORDINATES + 1) ///< Time is one more axis of a space-time grid.
#define HJ_HALO_WIDTH 3                      ///< The reach of the fifth-order stencils.

#define HJ_MAX_RANK 32 ///< The most directions, and the most coordinates, that a system may have.

typedef enum { HJ_LOWER, HJ_UPPER } HjSide;
