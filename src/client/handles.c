#include "client/handles.h"

stoker_status loader_receive(stoker_loader *loader, int timeout_ms, Arrival *arrival,
                             Error *error) {
    stoker_status status = loader->link->methods->receive(loader->link, timeout_ms, arrival, error);
    loader->slots_held += status == STOKER_OK;
    return status;
}

void loader_return_slot(stoker_loader *loader, uint32_t slot) {
    loader->slots_held--;
    loader->link->methods->release(loader->link, slot);
}
