/* Arguments that other libraries give to operators of our names. */
#pragma once

/* What to do with a keyword that Gluon or an old torchvision gives to `owner`; otherwise NULL. */
const char *advice_for_keyword(const char *owner, const char *keyword);
