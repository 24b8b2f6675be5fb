/* For hash.c alone. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The same values as hash_bytes, sooner for whole files. */
uint64_t hash_bytes_avx2(const void *data, size_t size, uint64_t seed);
