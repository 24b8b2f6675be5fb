/* What the engine's end of both links shares. */
#pragma once

#include "client/link.h"
#include "engine/engine.h"

DeviceRequest serve_device_request(const Settings *settings);

bool serve_command(Engine *engine, const Command *command, Answer *answer, Error *error);
