// What a range of memory holds, told by where it came from instead of by its bytes.
#pragma once

#include "model/model.h"

// A packet holds 4 bytes of data and then a flag, once or twice.
enum { PACKET_PAIR_BYTES = 8 };

// One addend: what a buffer held when a launch began.
typedef struct Addend {
    int64_t offset; // in bytes, from the first addend's
    BufferId buffer;
    uint32_t rank, launch, times;
} Addend;

typedef enum MixKind {
    MIX_SUM,       // of its addends; zero if there are none
    MIX_UNWRITTEN, // nothing wrote it
    MIX_GARBLED,   // no sum of whole inputs describes it
} MixKind;

// Equal mixes are one object.
typedef struct Mix {
    MixKind kind;
    uint32_t count;
    const Addend *addends; // by buffer, rank, launch and offset
} Mix;

// The data at position x comes from byte x + shift + offset of each addend. Packets take twice
// the room, so for them it is x / 2.
typedef struct Content {
    const Mix *mix;
    int64_t shift;
    uint32_t flag; // packets only
    bool is_packed;
} Content;

typedef ARRAY(Addend) AddendList;

// All the mixes of a run. Starts as `{.arena = arena}`.
typedef struct Mixes {
    Arena *arena;
    const Mix **slots;
    size_t count, capacity;
    AddendList pending;
} Mixes;

Content content_zero(void);
Content content_unwritten(void);
Content content_garbled(void);
// The sum of these addends, whose offsets count from position 0. It reorders them.
Content content_of(Mixes *mixes, Addend addends[], size_t count);
Content content_add(Mixes *mixes, const Content terms[], size_t count);

// The same bytes, `distance` further on.
Content content_moved(Content content, int64_t distance);
// Between data and the packets that hold it, both at position 0.
Content content_packed(Content data, uint32_t flag);
Content content_unpacked(Content packets);

bool content_equal(Content a, Content b);
bool content_has_flag(Content content, uint32_t flag);
// Which byte of its buffer an addend gives to a position.
int64_t content_source(Content content, const Addend *addend, int64_t position);
