// The findings that a spec accepts, under `allow`.
#include <string.h>

#include "model/findings/report.h"

static bool shows_line(Span span, uint32_t line) {
    for (Span frame = span; frame.source; frame = span_caller(frame))
        if (!frame.source->is_library && span_locate_frame(frame).line == line)
            return true;
    return false;
}

// A C++ name may be given without its outer namespaces.
static bool names(const char *given, const char *subject) {
    const char *rest = subject;
    while (rest && strcmp(rest, given) != 0)
        rest = strstr(rest, "::") ? strstr(rest, "::") + 2 : NULL;
    return rest;
}

bool allowance_matches(const Allowance *allowance, const Finding *finding) {
    if (allowance->check != finding->check ||
        (allowance->subject && !names(allowance->subject, finding->subject)))
        return false;
    bool has_line = !allowance->line || shows_line(finding->span, allowance->line);
    array_each (remark, &finding->remarks)
        has_line |= shows_line(remark->span, allowance->line);
    return has_line;
}

const Allowance *allowance_find(const Spec *spec, const Finding *finding) {
    array_each (allowance, &spec->allowances)
        if (allowance_matches(allowance, finding))
            return allowance;
    return NULL;
}
