#include "transform/partners.h"

#include "transform/compiled.h"

/* Without `steps` it only counts them. */
static int list_steps(const Chain *chain, const Step **steps) {
    int count = chain->parent ? list_steps(chain->parent, steps) : 0;
    for (const Step *step = chain->first; step; step = step->next, count++) {
        if (steps)
            steps[count] = step;
    }
    return count;
}

bool partners_plan(const Step *step, int count, Planner *planner, const Chain *chain,
                   PartnerPlan *plan, Error *error) {
    planner->partner_count += count * (1 + chain->partner_count);
    planner->partner_use = planner->partner_use ?: step->op->name;
    if (planner->partner_count > LIMIT_PARTNERS)
        return REFUSE(step, error,
                      "would make each sample of over %d others; use fewer of its kind",
                      LIMIT_PARTNERS);
    *plan = (PartnerPlan){step, .earlier_count = list_steps(chain, NULL)};
    plan->earlier = arena_alloc(planner->arena, plan->earlier_count * sizeof(const Step *));
    list_steps(chain, plan->earlier);
    return true;
}

bool partners_take(const PartnerPlan *plan, const View *view, Random *random, View *partner,
                   Error *error) {
    PlanRun *run = view->run;
    PartnerSource *source = run->input->partners;
    if (!source)
        return FAIL(error, ERROR_USAGE,
                    "%s needs other samples, which this command doesn't read; leave it out",
                    plan->step->op->name);
    int number = run->partners_taken++;
    Random own = {random_bits(random), 0};
    PlanSample sample;
    bool ok = source->open_next(source, &sample, error);
    if (ok)
        *partner = plan_start_view(run, sample, view->image.arena);
    for (int i = 0; ok && i < plan->earlier_count; i++)
        ok = step_try(plan->earlier[i], partner, own, error);
    if (!ok && source->failed == NO_PARTNER)
        source->failed = number;
    return ok;
}
