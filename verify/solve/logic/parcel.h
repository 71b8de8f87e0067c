// Carries terms and formulas, as bytes, from one Logic to a new one in another process. The copies
// have the same ranges, and their atoms the same order.
#pragma once

#include "verify/solve/logic/map.h"
#include "verify/solve/logic/term.h"

// Starts as parcel_new(). Its reader must take the same things in the same order.
typedef struct Parcel Parcel;

Parcel *parcel_new(Arena *arena, const Logic *logic);
void parcel_put_number(Parcel *parcel, Wide number);
void parcel_put_formula(Parcel *parcel, const Formula *formula);
void parcel_put_terms(Parcel *parcel, Terms terms);
Text parcel_seal(Parcel *parcel);

typedef struct ParcelReader {
    Logic *logic;
    const char *next;
    Map copies;  // by the id of the original
    Map origins; // the address of each table in the sender's process, by the id of its copy
} ParcelReader;

// The logic must be new.
ParcelReader parcel_open(Logic *logic, const char *bytes);
Wide parcel_take_number(ParcelReader *reader);
const Formula *parcel_take_formula(ParcelReader *reader);
Terms parcel_take_terms(ParcelReader *reader);
