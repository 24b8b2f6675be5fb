/* Scopes are depths in one list of batches, so opening one can't fail. */
#include "client/handles.h"

void scope_adopt(stoker_loader *loader, Loan *loan) {
    if (loader->scope_depth == 0)
        return;
    loan->scope_depth = loader->scope_depth;
    loan->earlier = loader->scoped;
    loader->scoped = loan;
}

void stoker_scope_begin(stoker_loader *loader) {
    loader->scope_depth++;
}

/* The list is sorted by depth, the innermost scope first. */
static bool is_innermost(const stoker_loader *loader, const Loan *loan) {
    return loan && loan->scope_depth == loader->scope_depth;
}

void stoker_scope_end(stoker_loader *loader) {
    if (loader->scope_depth == 0)
        return;
    while (is_innermost(loader, loader->scoped)) {
        Loan *loan = loader->scoped;
        loader->scoped = loan->earlier;
        stoker_batch_release(&loan->view);
    }
    loader->scope_depth--;
}

bool stoker_scope_pass(stoker_loader *loader, stoker_batch *batch) {
    Loan *loan = (Loan *)batch;
    Loan **place = &loader->scoped;
    while (is_innermost(loader, *place) && *place != loan)
        place = &(*place)->earlier;
    if (!is_innermost(loader, *place))
        return false;
    *place = loan->earlier;
    if (--loan->scope_depth == 0)
        return true;
    while (is_innermost(loader, *place))
        place = &(*place)->earlier;
    loan->earlier = *place;
    *place = loan;
    return true;
}
