// Convergence studies. Part of hamjac.h.
#pragma once
