#include "source/format.h"

const SourceFormat *const CONTAINER_FORMATS[] = {NULL};
