#include "verify/solve/logic/remote.h"

#include <string.h>

#include "verify/solve/logic/linear.h"
#include "verify/solve/logic/parcel.h"
#include "verify/solve/logic/store.h"

// A child sends these: the parts of a point, RECORD_POINT, perhaps a better point, RECORD_ANSWER.
typedef struct Record {
    enum { RECORD_VALUE, RECORD_ENTRY, RECORD_POINT, RECORD_ANSWER } kind;
    size_t variable;  // its place in ModelSearch.variables
    TableValue entry; // or, in `value`, the variable's
    Answer answer;
    bool minimal;
} Record;

// ---- In the child

typedef struct Sender {
    const ModelSearch *search;
    const Map *origins; // as in ParcelReader; NULL if the tables are the parent's own
    int channel;        // gets each point at once, since the child may be killed; or else -1
    Text *unsent;
} Sender;

static void add_record(Sender *sender, const Record *record) {
    text_add_bytes(sender->unsent, (const char *)record, sizeof *record);
    if (sender->channel >= 0 && (record->kind == RECORD_POINT || record->kind == RECORD_ANSWER)) {
        worker_send(sender->channel, sender->unsent->bytes, sender->unsent->length);
        sender->unsent->length = 0;
    }
}

static void send_point(void *listener, Valuation *point) {
    Sender *sender = listener;
    const Terms *variables = &sender->search->variables;
    for (size_t i = 0; i < variables->count; i++)
        add_record(sender, &(Record){RECORD_VALUE, i,
                                     .entry.value = valuation_get(point, variables->items[i])});
    array_each (entry, valuation_entries(point)) {
        Record record = {RECORD_ENTRY, .entry = *entry};
        if (sender->origins)
            record.entry.table = map_get(sender->origins, entry->table->id);
        add_record(sender, &record);
    }
    add_record(sender, &(Record){.kind = RECORD_POINT});
}

static void run_search(Logic *logic, ModelSearch *search, const char *proof_path, Sender sender) {
    Text proof = {.arena = logic->arena};
    search->found = send_point;
    search->listener = &sender;
    search->proof = proof_path ? &proof : NULL;
    ModelSearchResult result = model_search_run(logic, search);
    // If this cannot be written, nor can the query beside it, which the parent then reports.
    if (proof_path && result.answer == ANSWER_PROVED)
        file_write(logic->arena, proof_path, text_string(&proof), proof.length, &(Error){0});
    add_record(&sender,
               &(Record){RECORD_ANSWER, .answer = result.answer, .minimal = result.minimal});
    search->listener = search->proof = NULL;
}

void remote_search(Logic *logic, ModelSearch *search, const char *proof_path, int channel) {
    run_search(logic, search, proof_path,
               (Sender){search, NULL, channel, &(Text){.arena = logic->arena}});
}

static Problem take_problem(ParcelReader *reader) {
    Problem problem = {.premise = parcel_take_formula(reader)};
    problem.failure = parcel_take_formula(reader);
    problem.tracked = parcel_take_terms(reader);
    return problem;
}

// The path of the proof follows the parcel, and is empty if none is wanted.
static void serve(const char *request, Text *reply) {
    Logic *logic = logic_new();
    ParcelReader reader = parcel_open(logic, request);
    ModelSearch search = {.formula = parcel_take_formula(&reader), .is_short = true};
    search.variables = parcel_take_terms(&reader);
    for (Wide count = parcel_take_number(&reader); count > 0; count--) {
        Forms forms = {.normalized = take_problem(&reader)};
        array_push(logic->arena, &search.cases, forms);
    }
    linear_start();
    run_search(logic, &search, *reader.next ? reader.next : NULL,
               (Sender){&search, &reader.origins, -1, reply});
    logic_free(logic);
}

// ---- In the parent

Text remote_try(Resident *resident, Logic *logic, Arena *arena, const ModelSearch *search,
                const char *proof_path, const Control *control) {
    Parcel *parcel = parcel_new(arena, logic);
    parcel_put_formula(parcel, search->formula);
    parcel_put_terms(parcel, search->variables);
    parcel_put_number(parcel, (Wide)search->cases.count);
    array_each (forms, &search->cases) {
        parcel_put_formula(parcel, forms->normalized.premise);
        parcel_put_formula(parcel, forms->normalized.failure);
        parcel_put_terms(parcel, forms->normalized.tracked);
    }
    Text request = parcel_seal(parcel), reply = {.arena = arena};
    proof_path = proof_path ? proof_path : "";
    text_add_bytes(&request, proof_path, strlen(proof_path) + 1);
    if (!resident_ask(resident, serve, &request, &reply, control))
        reply.length = 0;
    return reply;
}

void remote_read(Logic *logic, const ModelSearch *search, const char *bytes, size_t size,
                 Query *query) {
    Valuation *point = valuation_new(logic->arena);
    for (size_t at = 0; at + sizeof(Record) <= size; at += sizeof(Record)) {
        Record record;
        memcpy(&record, bytes + at, sizeof record);
        switch (record.kind) {
        case RECORD_VALUE:
            valuation_set(point, search->variables.items[record.variable], record.entry.value);
            break;
        case RECORD_ENTRY: valuation_set_entry(point, record.entry); break;
        case RECORD_POINT:
            query->valuation = point;
            point = valuation_new(logic->arena);
            break;
        case RECORD_ANSWER:
            query->answer = record.answer;
            query->minimal = record.minimal;
            break;
        }
    }
    if (query->valuation)
        query->answer = ANSWER_REFUTED;
}
