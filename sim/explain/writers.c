// Who wrote an element. A run does not keep that: it is asked again, with a probe.
#include "sim/engine/memory.h"

static void add_counters(const Engine *engine, Writer *writer, const Nest *nest, uint32_t lane) {
    if (!nest)
        return;
    add_counters(engine, writer, nest->outer, lane);
    const Gang *gang = &engine->squad->gang;
    VariableId counter = nest->loop->loop.counter;
    const Slot *slot = program_slot(gang->program, counter);
    const Variable *variable = slot ? &engine->run->spec->variables.items[counter] : NULL;
    if (variable && variable->name && type_is_integer(variable->type) && slot->first < gang->pc)
        array_push(engine->trial.probe->arena, &writer->counters,
                   {variable->name, (int64_t)frame_get(&gang->frame, counter, lane).bits});
}

void probe_write(const Engine *engine, const Area *area, const Crew *crew, const Visit *visit) {
    const Probe *probe = engine->trial.probe;
    int64_t size = type_size(area->memory->buffer->type);
    size_t low = 0, high = probe->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((probe->elements[middle] + 1) * size <= visit->bytes.first)
            low = middle + 1;
        else
            high = middle;
    }
    const Squad *squad = engine->squad;
    bool is_issuer = squad && engine->instruction->stmt == crew->stmt;
    for (; low < probe->count && probe->elements[low] * size < visit->bytes.end; low++) {
        int64_t byte = probe->elements[low] * size;
        Agent agent =
            crew->first + visit_lane(visit, byte > visit->bytes.first ? byte : visit->bytes.first);
        if (is_issuer && agent - squad->cohorts.first >= squad->layout->size)
            agent = squad->cohorts.first + squad->gang.active.first;
        Writer *writer = &probe->writers[low];
        writer->thread = agent_place(engine->run, agent);
        writer->stmt = crew->stmt;
        writer->counters.count = 0;
        if (is_issuer)
            add_counters(engine, writer, engine->instruction->nest, agent - squad->cohorts.first);
    }
}

const Writer *sim_writers(SimRun *run, Arena *arena, BufferId buffer, uint32_t rank,
                          const int64_t *elements, size_t count) {
    Writer *writers = arena_array(arena, Writer, count);
    if (!run->has_started || !count)
        return writers;
    Probe probe = {buffer, rank, run->engine->ranks[rank].launch, elements, count, arena, writers};
    Trial trial = {run->engine->trial.schedule, .probe = &probe};
    SimOptions options = {run->options.control, .provable_only = true,
                          .step_limit = run->options.step_limit, .loads = run->options.loads};
    Report report = {.arena = arena_new()};
    sim_run_free(run_trial(run->spec, run->at, &options, &trial, &report));
    arena_free(report.arena);
    return writers;
}
