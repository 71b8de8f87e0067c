// Where values come from: `uninitialized` and `result`. Both rest on `race` and `deadlock`.
#pragma once

#include "verify/order/rings/rings.h"

#define ORIGIN_NOT_PLAIN "only a run can check an `expect` that does more than move values"

enum { FREE_GUESSES = 2 }; // at a write, that do not follow the iterations of its reader

// Some bytes that one instance reads. Every access to them takes all or none.
typedef struct Reading {
    const DataAccess *access;
    const Instance *instance;
    const Term *offset; // of the first
    Wide unit;          // how many they are
    const Formula *premise;
    bool needs_last; // of their writes, and not just any
} Reading;

// An instance that writes what is being read, where `exists` holds.
typedef struct Writing {
    const DataAccess *access;
    const Instance *instance;
    const Formula *exists;
    const Formula *facts; // define the new variables in that
    const Formula *given; // those, and what the instance's variables are
} Writing;

// Where a value lay before the launch.
typedef struct Provenance {
    BufferId buffer;
    const Term *rank, *offset;
} Provenance;

// ---- writers.c

// The most bytes that no access to the buffer, or to any if that is NULL, takes a part of.
Wide accesses_unit(Proof *proof, const BufferId *buffer);
// Any `unit` bytes that an instance of the access touches.
Reading reading_any(Proof *proof, const DataAccess *access, Wide unit);
// How many ways there are to guess an instance of the write that comes before the reading.
unsigned writing_guess_count(const Reading *reading, const DataAccess *write);
// The latest comes first. If the write passes on a value from `hint`, the last guess uses that.
Writing writing_guess(Proof *proof, const Reading *reading, const DataAccess *write, unsigned guess,
                      const Provenance *hint);
// One of two accesses that share bytes, and so do not race.
typedef struct Conflict {
    const DataAccess *first;
    const Instance *a;
    const DataAccess *second;
    const Instance *b;
} Conflict;

// Proves that in one of the conflicts the first access comes before the second.
bool conflicts_prove_order(Proof *proof, const Formula *premise, const Conflict *conflicts,
                           size_t count, const Formula **refuted);
// Refuses a buffer whose layouts are too intricate for guesses at its writes, and then returns
// false.
bool writings_may_be_guessed(Proof *proof, const DataAccess *read);
// The read that a copy or a team passes on to this write, or NULL.
const DataAccess *access_passed_on(Proof *proof, const DataAccess *write);
// The read that gave this value, or NULL. `offset` is where the value lies in what it read.
const Step *value_load(const Proof *proof, const Term *value, Wide *offset);

// ---- assigned.c, tiles.c, written.c and origin.c

// A statement that may use what comes from a variable with no value, or NULL.
const Stmt *proof_unassigned_use(const Proof *proof);
// Whether the layouts show that each byte which a bundle reads has been written.
bool tile_is_written(Proof *proof, const DataAccess *read);
void written_prove(Proof *proof);
// Whether its `expect` only moves values, and so is worth a try.
bool origin_is_plain(const Buffer *buffer);
// Every element must be proved to be written.
void origin_prove(Proof *proof, BufferId id);
