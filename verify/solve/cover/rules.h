// The rules that rewrite a system. Each makes at most one change, and says whether it did.
#pragma once

#include "verify/solve/cover/system.h"

// ---- Changes of indices

// Moves constant bounds into an index's range, and starts it at 0.
bool rule_narrow(System *system);
// An index that the guard equates with something.
bool rule_pin(System *system);
// `a < S` and `j`, which occur only as a + S * j, become one index.
bool rule_fuse(System *system);
// A choice or a division whose outcome the guard settles.
bool rule_resolve(System *system);
// C's division rounds toward 0, and code that corrects for that comes to one that rounds down.
bool rule_round_down(System *system);
// An index under a division becomes the quotient and the remainder.
bool rule_split(System *system);
// The same where the guard keeps only the multiples, as in `if (i % 16 == 0)`.
bool rule_split_period(System *system);
// The same in the guard, once nothing else is left.
bool rule_split_guard(System *system);
// An index under an exclusive or becomes its result.
bool rule_unswizzle(System *system);

// ---- Indices from the byte

// An equation with one index is solved, and one with none joins the guard.
bool rule_solve(System *system);
// target = S * a + b with 0 <= b < S becomes target / S = a and target % S = b.
bool rule_digits(System *system);
// The same where b is a polynomial in the indices, so that nothing is gained by splitting first.
bool rule_plain_digits(System *system);
// The same for rows that another statement has been cut into, whatever is left in the low digit.
bool rule_known_digits(System *system);
// target = table[a] with distinct entries becomes position(target) = a.
bool rule_invert(System *system);
// An index whose pieces lie in order is the last one whose piece starts at or before the target.
bool rule_greedy(System *system);
// The same with the pieces of an earlier statement, so that the two can be compared.
bool rule_known_witness(System *system);
// An index that no equation mentions, and for which the guard leaves one value.
bool rule_idle(System *system);
// Lossy: one index takes up an equation, and another one of it can then be 0.
bool rule_absorb(System *system);

// The problem's footprints. One that has become part of another has no size.
Footprint *cover_merge_footprints(Cover *cover);
// Applies the rules until none does, splitting into cases where that helps, and adds the results.
void system_eliminate_indices(System system, Systems *results);
