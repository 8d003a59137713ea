// Figures of results. Part of hamjac.h.
#pragma once
