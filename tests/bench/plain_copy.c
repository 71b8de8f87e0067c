// Fills, copies and compares some bytes with no checks: the least that simulating a copy can cost.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/numerics/random.h"

int main(int argc, char **argv) {
    size_t words = argc == 2 ? strtoull(argv[1], NULL, 10) / sizeof(RandomWord) : 0;
    if (words == 0) {
        (void)fputs("usage: plain_copy BYTES\n", stderr);
        return 2;
    }
    size_t size = words * sizeof(RandomWord);
    RandomWord *source = malloc(size), *destination = malloc(size);
    int status = 2;
    if (source && destination) {
        for (size_t i = 0; i < words; i++)
            source[i] = random_bits(0, i);
        memcpy(destination, source, size);
        // Keeps the compiler from seeing that the two are equal.
        __asm__ volatile("" : : "r"(destination), "r"(source) : "memory");
        status = memcmp(destination, source, size) != 0;
    }
    free(source);
    free(destination);
    return status;
}
