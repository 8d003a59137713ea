// Motions and optimal paths. Part of hamjac.h.
#pragma once
