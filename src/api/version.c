#include "hamjac.h"

const char *HjGetVersion(void) { return HAMJAC_VERSION; }
