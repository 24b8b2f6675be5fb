/* The value of --label: columns parted by commas, or the word that turns labels off. */
#pragma once

#include "config/settings.h"

#define NO_LABEL "none"

bool labels_are_off(const Settings *settings);

/* The columns in `label`; empty where it is NULL or NO_LABEL. */
Bytes label_columns(const char *label);
/* Takes the next of them, trimmed. False at the end. */
bool label_take_column(Bytes *rest, Bytes *column);
