// What the host and the device hand each other. NVRTC compiles this file too, so it includes
// nothing.
#ifndef SLICEPROOF_RECORDS_H
#define SLICEPROOF_RECORDS_H

enum { MAX_FAULT_RECORDS = 256, BLOCKS_SYNC_IDS = 64, MAX_GIVENS = 2048 };

// A __constant__ variable of the program. The first four are device addresses.
typedef struct Arguments {
    unsigned long long memory;   // buffers and touch maps
    unsigned long long log;      // a DeviceLog
    unsigned long long seen;     // for each site, a word with a bit for each FaultKind
    unsigned long long barriers; // a word for each barrier between blocks
    unsigned long long patience; // nanoseconds, after which loops and waits give up
    long long from;              // the first element that a judge looks at, counted over all ranks
    unsigned launch;
} Arguments;

// Each comment lists FaultRecord.values.
typedef enum FaultKind {
    FAULT_ARITHMETIC, // the operands
    FAULT_WRAPPED,    // the byte offset or the size
    FAULT_RANK,       // the rank
    FAULT_BOUNDS,     // the byte offset, the bytes
    FAULT_READ_ONLY,  // the byte offset, the bytes
    FAULT_ALIGNMENT,  // the byte offset or the size, the alignment
    FAULT_REQUIRE,    // the first two values of the message
    FAULT_INEXACT,    // the operand, the device's result
    FAULT_GAVE_UP,
} FaultKind;

// The first fault of one kind at one site.
typedef struct FaultRecord {
    unsigned site, kind, buffer;
    unsigned rank, launch, block[3], thread[3];
    unsigned long long values[2];
} FaultRecord;

// What a judge can hold against an element.
typedef enum Flaw {
    FLAW_UNWRITTEN,
    FLAW_REWRITTEN,
    FLAW_UNREAD,
    FLAW_REREAD,
    FLAW_STRAY, // written outside the region
    FLAW_WRONG,
    FLAW_COUNT
} Flaw;

// Places are complemented, so that zeroed memory means none and a maximum finds the first.
typedef struct Tally {
    unsigned long long count, first_with, first_without;
} Tally;

typedef struct Judgement {
    Tally tallies[FLAW_COUNT];
    unsigned long long found, expected; // the bits of element Arguments.from
} Judgement;

typedef struct DeviceLog {
    unsigned long long started; // on the device's clock
    unsigned fault_count, is_in_doubt;
    FaultRecord faults[MAX_FAULT_RECORDS];
    Judgement judgement;
} DeviceLog;

#endif
