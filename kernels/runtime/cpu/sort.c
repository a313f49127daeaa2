/* A radix sort of 32-bit keys, a byte at a time. */
#include "kernels/runtime/cpu/sort.h"

#define KEY_BYTES 4
#define DIGITS 256

SL_INLINE int digit_of(uint64_t entry, int byte)
{
    return (int)(entry >> (32 + 8 * byte)) & (DIGITS - 1);
}

const uint64_t *sl_cpu_sort_entries(uint64_t *entries, uint64_t *spare, int count)
{
    int places[KEY_BYTES][DIGITS] = {0};
    for (int i = 0; i < count; i++) {
#pragma GCC unroll 4
        for (int byte = 0; byte < KEY_BYTES; byte++)
            places[byte][digit_of(entries[i], byte)]++;
    }
#pragma GCC unroll 4
    for (int byte = 0; byte < KEY_BYTES; byte++) {
        int *place = places[byte];
        if (place[digit_of(entries[0], byte)] == count)
            continue;
        for (int digit = 0, start = 0; digit < DIGITS; digit++) {
            int size = place[digit];
            place[digit] = start;
            start += size;
        }
        for (int i = 0; i < count; i++)
            spare[place[digit_of(entries[i], byte)]++] = entries[i];
        uint64_t *emptied = entries;
        entries = spare;
        spare = emptied;
    }
    return entries;
}
