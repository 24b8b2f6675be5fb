/* What to tell a user whose pasted code holds a name that means nothing here. */
#pragma once

#include "transform/registry.h"

/* Fails where the prefix of `call` shows that it is another library's, which may give one of our
 * names to different arguments. */
bool advice_check_origin(const Value *call, Error *error);

/* For a name or call that `operators` lacks. Returns false. */
bool advice_fail_unknown(const OperatorTable *operators, const Value *call, Error *error);
