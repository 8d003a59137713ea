#pragma once

#include "formula/spelling.h"
