// The parts of a finding as words, the same in every report format.
#pragma once

#include "cli/work/outcome.h"

// "coverage of dst", "limits on sm_90" or "overflow"
const char *claim_text(Arena *arena, const Finding *finding);

// What stands under a finding's source line: "params", "thread", "help", "replay" and the like.
typedef ARRAY(Fact) Explanation;

Explanation answer_explanation(Arena *arena, const Outcome *outcome, const Answer *answer);
