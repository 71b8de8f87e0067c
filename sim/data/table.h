// Index tables, which a case needs even when it is too large to simulate.
#pragma once

#include "model/model.h"

// Random contents that meet a buffer's `values` and hold the case's entries. Such contents must
// exist: see point_table_exists().
void sim_table(const Point *point, BufferId id, uint32_t rank, uint32_t launch, void *bytes);
