#include "tests/order/support.h"

#include <string.h>

#include "sim/sim.h"

void simulate_case(void *unused, const Spec *spec, const Case *at, const Control *control,
                   uint64_t steps, Report *report) {
    (void)unused;
    SimRun *run = sim_run(
        spec, at, &(SimOptions){*control, .stops_at_fault = true, .step_limit = steps}, report);
    if (run)
        sim_run_free(run);
}

bool is_check_of_order(Check check) {
    return check_needs(check) == EVIDENCE_SCHEDULE || check_needs(check) == EVIDENCE_DATA;
}

bool all_are(const Report *report, Check check, Status status) {
    array_each (finding, &report->findings)
        if ((*finding)->check == check && (*finding)->status != status)
            return false;
    return report_find(report, check, NULL, status) != NULL;
}

const char *header_value(Arena *arena, const char *text, const char *key) {
    const char *value = strstr(text, arena_format(arena, " %s: ", key));
    if (!value)
        return NULL;
    value += strlen(key) + strlen(" : ");
    return arena_string(arena, value, strcspn(value, "\n"));
}

const char *replace_all(Arena *arena, const char *text, const char *old, const char *new) {
    Text result = {.arena = arena};
    while (*text == '#')
        text = strchr(text, '\n') + 1;
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
        text_add(&result, "%.*s%s", (int)(at - text), text, new);
    text_add(&result, "%s", text);
    return text_string(&result);
}

// ---- Mutants

static const char *move_line(Arena *arena, Dice *dice, const char *text) {
    const char *code = strstr(text, "\nkernel:") + 1;
    const char *line = strchr(code + roll(dice, (int)strlen(code) - 1), '\n') + 1;
    const char *next = strchrnul(line, '\n'), *end = *next ? strchrnul(next + 1, '\n') : next;
    int before = (int)(line - text), length = (int)(next - line);
    switch (*end ? roll(dice, 3) : 0) {
    case 0: return arena_format(arena, "%.*s%s", before, text, next + (*next != 0));
    case 1: return arena_format(arena, "%.*s\n%s", before + length, text, line);
    default:
        return arena_format(arena, "%.*s%.*s\n%.*s%s", before, text, (int)(end - next - 1),
                            next + 1, length, line, end);
    }
}

// The mutator of tokens knows only a kernel without roles, so it is shown one.
const char *mutate_order(Arena *arena, Dice *dice, const char *text) {
    static const char ROLES[] = "\nkernel:\n", DISGUISE[] = "\nkernel: |\n \n";
    if (roll(dice, 5) < 2)
        return move_line(arena, dice, text);
    return replace_all(arena, mutate_spec(arena, dice, replace_all(arena, text, ROLES, DISGUISE)),
                       DISGUISE, ROLES);
}
