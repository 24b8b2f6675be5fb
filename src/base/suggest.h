/* Finds the known name nearest to a misspelt one. */
#pragma once

/* Set `typed`, zero the rest, and offer every known name. */
typedef struct {
    const char *typed;
    const char *nearest; /* borrowed; NULL while nothing offered is near */
    int distance;
} Suggestion;

/* Letter case, and '-' against '_', don't count. */
void suggestion_offer(Suggestion *suggestion, const char *known);
