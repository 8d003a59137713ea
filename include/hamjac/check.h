// The geometry of a system. Part of hamjac.h.
#pragma once
