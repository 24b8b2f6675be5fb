/* A table's values as text, which is how fields are read: a string or bytes as they are, a number
 * in decimal, a time as in ISO 8601 (UTC), and a list or a struct as JSON. */
#pragma once

#include "source/columnar/entries.h"

/* Borrows from `value` or `arena`. */
Bytes value_as_text(const Node *leaf, Bytes value, Arena *arena);

/* The cell of `node` in a row of a group. `leaves` has the entries of each leaf below `node`, by
 * its distance from that. Lists above the node count, and structs above it don't, so the member of
 * a list of structs is a list. `text->data` is NULL for a null. */
bool cell_as_text(const Table *table, int node, const Entries *leaves, uint64_t row, Arena *arena,
                  Bytes *text, Error *error);
