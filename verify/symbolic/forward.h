// What forward.c, exchange.c, staged.c, rivals.c and shuffle.c share.
#pragma once

#include "verify/symbolic/executor.h"

typedef ARRAY(const SharedWrite *) Instances;

// A havoc value belongs to one thread, so it cannot be restated for another.
bool forward_has_private_havoc(const Executor *ex, VariableSet variables);
// The executions of one of the handoff's stores since the run last came to the start of it.
Instances forward_instances(const Executor *ex, const Handoff *handoff, const Stmt *store);
// What tells the writers apart: their threads, and the iterations of loops that the load is not in.
Terms forward_indices(const Executor *ex, const SharedWrite *write);
// The value that the handoff's stores have left at the offset, or NULL if they cannot be listed.
const Term *exchange_value(Executor *ex, const Handoff *handoff, const Term *offset,
                           bool *is_first_thread);
