/* What the messages of wire.h mean. Each reader checks all that it hands on, since the other end
 * may be a damaged install. What it gives points into `received`. */
#pragma once

#include "client/link.h"
#include "client/wire.h"

/* MESSAGE_READY. */
bool protocol_read_ready(const Received *received, RingShape *shape, const char **description);
/* MESSAGE_BATCH. */
bool protocol_read_arrival(const Received *received, const RingShape *shape, Arrival *arrival);
/* MESSAGE_FAILED and MESSAGE_REFUSED. */
void protocol_read_error(const Received *received, Error *error);

/* MESSAGE_COMMAND. A failure to send shows when the answer is awaited. */
void protocol_send_command(int socket, const Command *command);
bool protocol_read_command(const Received *received, Command *command);
/* MESSAGE_DONE. */
void protocol_send_answer(int socket, Answer answer);
Answer protocol_read_answer(const Received *received);

/* MESSAGE_WORDS. `words` ends with NULL. Returns false if memory has run out. */
bool protocol_send_words(int socket, const char *const *words);
