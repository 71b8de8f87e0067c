// What every front end needs done to its IR before an engine may read it.
#pragma once

#include "model/ir/spec.h"

// Runs the passes, and validates the IR before the first and after each one that changed it.
// False, with an error, if the code misuses a buffer.
bool spec_finish(Arena *arena, Spec *spec, Error *error);

// Each pass gets an indexed spec, and returns whether it changed the code.
typedef bool Pass(Arena *arena, Spec *spec, Error *error);

// These four are for compiled code. They keep what it does, and give it back the source's forms.
Pass pass_find_loop_exits;
Pass pass_undo_idioms;
Pass pass_rewrite_latches;
Pass pass_remove_dead_values;

// Gives the null pointer a buffer of no bytes, so that an access through it breaks `bounds` by the
// rule that holds for every buffer.
Pass pass_define_null;
// Finds the buffers that each address and each OP_POINTER may point into.
Pass pass_find_targets;
// Refuses an access that its buffer's space or type cannot take.
Pass pass_check_spaces;
// Sets Access.counted, so that a full expression's reads of an element count as one.
Pass pass_count_reads;
// Holds local buffers in variables where it can.
Pass pass_replace_scalars;
// Follows the integers in local buffers that stay in memory, where it can.
Pass pass_forward_tables;
// Sets Variable.varies and Stmt.varies.
Pass pass_find_uniformity;
// Lists Spec.claims.
Pass pass_list_claims;
