#include "sim/engine/engine.h"

typedef struct Surveyor {
    Survey survey;
    BufferSet global;
    BufferSet observed; // touched by something other than an atomic without a result
} Surveyor;

static BufferSet survey_operand(Surveyor *surveyor, const TeamOperand *operand) {
    surveyor->survey.has_packets |= operand->packet_bytes != 0;
    surveyor->survey.mixes_spaces |= (operand->address.buffers & ~surveyor->global) != 0;
    return operand->address.buffers;
}

static void survey_sync(Surveyor *surveyor, const Sync *sync) {
    Survey *survey = &surveyor->survey;
    survey->has_queues |= sync->kind == SYNC_QUEUE_POST || sync->kind == SYNC_QUEUE_FLUSH;
    survey->is_coupled |= sync->kind == SYNC_GROUP || sync->kind == SYNC_BLOCKS ||
                          (sync->objects[0].buffers & surveyor->global);
}

static void survey_statement(Stmt *stmt, void *context) {
    Surveyor *surveyor = context;
    Survey *survey = &surveyor->survey;
    BufferSet read = 0, written = 0;
    switch (stmt->kind) {
    case STMT_LOAD: read = stmt->access.address.buffers; break;
    case STMT_STORE: written = stmt->access.address.buffers; break;
    case STMT_ATOMIC:
        read = written = stmt->atomic.address.buffers;
        survey->updated |= written;
        break;
    case STMT_TEAM:
        array_each (operand, &stmt->team.sources)
            read |= survey_operand(surveyor, operand);
        array_each (operand, &stmt->team.destinations)
            written |= survey_operand(surveyor, operand);
        break;
    case STMT_COPY:
        read = stmt->copy.source.buffers;
        written = stmt->copy.destination.buffers;
        survey->copied_to |= written;
        survey->has_queues |= stmt->copy.is_queued;
        break;
    case STMT_SYNC: survey_sync(surveyor, &stmt->sync); break;
    default: break;
    }
    if (stmt->kind != STMT_ATOMIC || stmt->atomic.result != NO_VARIABLE)
        surveyor->observed |= read | written;
    survey->read |= read;
    survey->written |= written;
    if (stmt->kind != STMT_TEAM && !(stmt->kind == STMT_COPY && stmt->copy.is_queued))
        survey->by_lanes |= (read | written) & surveyor->global;
}

Survey survey_kernel(const Spec *spec) {
    Surveyor surveyor = {0};
    for (size_t id = 0; id < spec->buffers.count; id++)
        surveyor.global |= (BufferSet)(spec->buffers.items[id].space == SPACE_GLOBAL) << id;
    array_each (role, &spec->roles)
        block_walk(&role->code, survey_statement, &surveyor);
    surveyor.survey.is_coupled |= surveyor.survey.has_packets || surveyor.survey.has_queues;
    surveyor.survey.summed = surveyor.survey.updated & ~surveyor.observed;
    return surveyor.survey;
}
