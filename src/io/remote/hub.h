/* Where Hugging Face's hub is and who asks, and the HTTP addresses for an hf:// URL. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "io/remote/response.h"

/* Unloaded when zeroed. */
typedef struct {
    const char *endpoint; /* without a final slash */
    const char *token;    /* or NULL */
    Arena arena;
} HubAccount;

/* From HF_ENDPOINT, and HF_TOKEN or else the file that `hf auth login` writes. */
bool hub_account_load(HubAccount *account, Error *error);
void hub_account_free(HubAccount *account);

/* The endpoint's scheme, host and port. */
Bytes hub_origin(const HubAccount *account);
/* The token, if `address` has that origin; or else NULL. */
const char *hub_token_for(const HubAccount *account, const char *address);

/* The address of the file `url`; or with a `query`, that of the listing of the folder `url`. */
const char *hub_address(const HubAccount *account, const char *url, const char *query, Arena *arena,
                        Error *error);

/* What to say of a refusal; NULL where there is nothing to add. */
const char *hub_advice(const HubAccount *account, const Response *response);
