// The code that a program gives to the driver: PTX, a cubin, or a fatbin of both. The injected
// library uses this too, so it depends on nothing of ours.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct Image {
    const char *bytes;
    size_t size;
} Image;

// The driver's calls take no length, so it is read from the image. The CUDA runtime's own images
// stay in memory, and `stays` says whether this is one.
Image image_at(const void *start, bool *stays);
bool image_is_cubin(Image image);
// The newest PTX that this architecture can run, for the caller to free; or NULL.
char *image_ptx(Image image, int architecture);

// "void scale<2>(float const*, int)", for the caller to free; or NULL if it is no C++ symbol.
char *image_demangle(const char *symbol);

// Gives a variable's bytes, for the caller to free, and sets their number; or returns NULL.
typedef unsigned char *VariableReader(void *context, const char *name, size_t *size);

// Writes the PTX with each __device__ and __constant__ variable's value as its initializer. False
// if one could not be read.
bool image_write_with_values(FILE *file, const char *ptx, VariableReader *read, void *context);
