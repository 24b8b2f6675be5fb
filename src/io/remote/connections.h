/* Runs libcurl's requests side by side on kept connections, touching only the sockets that are
 * ready. For one thread at a time, but for connections_wake. */
#pragma once

#include "io/remote/libcurl.h"

typedef struct Connections Connections;

/* Borrows `curl`. */
Connections *connections_create(const Libcurl *curl, Error *error);
/* Every request must have been removed. */
void connections_destroy(Connections *connections);

void connections_add(Connections *connections, CURL *request);
void connections_remove(Connections *connections, CURL *request);

/* Waits until something happens, and moves what bytes it can. */
void connections_work(Connections *connections, int longest_ms);
/* Ends that wait, or the next. */
void connections_wake(Connections *connections);

/* A request that has ended, once; NULL if there is none. */
CURL *connections_take_ended(Connections *connections, CURLcode *code);
