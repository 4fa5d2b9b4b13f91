#include "runtime/select/select.h"

#include "base/error.h"
#include "runtime/select/tunings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct candidate {
    const tuning_row *row;
    gsum_rung rung;
    double distance;
    bool same_class;
} candidate;

/* The emulator's times are scripted, so they say nothing about a real GPU. */
static bool is_emulated(const gpu_model *gpu)
{
    static const char prefix[] = "emulated ";
    return strncmp(gpu->name, prefix, sizeof prefix - 1) == 0;
}

/* GSUM_RUNG_DEFAULT for a row that is no guide. */
static candidate rank(const tuning_row *r, const form *f, const class_name *name,
                      const gpu_model *gpu)
{
    bool same_model = gpu_same_model(gpu, &r->gpu);
    bool same_class = strcmp(r->class.text, name->text) == 0;
    if (same_model && same_class)
        return (candidate){r, r->pinned ? GSUM_RUNG_PINNED : GSUM_RUNG_TUNED, 0, true};
    candidate c = {r, GSUM_RUNG_DEFAULT, class_distance(f, &r->form), same_class};
    bool credible = is_emulated(gpu) || !is_emulated(&r->gpu);
    /* A user's code can cost anything, so its tunings say nothing about other code. */
    uint32_t code = r->form.operation.digest;
    if (!r->pinned && credible && !isinf(c.distance) && (!code || code == f->operation.digest))
        c.rung = same_model ? GSUM_RUNG_NEAREST : GSUM_RUNG_SAME_SM;
    return c;
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    if (a->rung != b->rung)
        return a->rung < b->rung ? -1 : 1;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static void accept(const candidate *c, const char *notes, selection *out)
{
    out->rung = c->rung;
    out->source = c->row->source;
    out->gpu = c->row->gpu;
    snprintf(out->class_name, sizeof out->class_name, "%s", c->row->class.text);
    snprintf(out->reason, sizeof out->reason, "%s: the %s for '%s' on %s, from the %s database%s",
             select_rung_name(c->rung), c->row->pinned ? "pin" : "winner", c->row->class.text,
             c->row->gpu.name, db_source_name(c->row->source), notes);
}

/* Says why its own configs, and the first that another class could lend, were passed over. */
static bool note_refusals(const candidate *ladder, const config_choice *choice, char *notes,
                          size_t size)
{
    bool any = false;
    for (size_t i = 0; i < choice->index; i++) {
        const char *why = choice->candidates[i].refusal;
        size_t used = strlen(notes);
        any |= *why != '\0';
        if (*why && ladder[i].rung <= GSUM_RUNG_TUNED) {
            snprintf(notes + used, size - used, "; passed over this class's config: %s", why);
        } else if (*why) {
            snprintf(notes + used, size - used, "; passed over the winner for '%s' on %s: %s",
                     ladder[i].row->class.text, ladder[i].row->gpu.name, why);
            break;
        }
    }
    return any;
}

/* Takes the first candidate whose config suits this problem, or else the default. */
static gsum_status descend(const tunings *t, candidate *ladder, const form *f, const gpu_model *gpu,
                           config_choice *choice, selection *out)
{
    class_name name = class_of(f);
    for (size_t i = 0; i < t->count; i++) {
        ladder[choice->count] = rank(&t->rows[i], f, &name, gpu);
        choice->count += ladder[choice->count].rung != GSUM_RUNG_DEFAULT;
    }
    qsort(ladder, choice->count, sizeof *ladder, compare_candidates);
    for (size_t i = 0; i < choice->count; i++) {
        choice->candidates[i].config = ladder[i].row->config.text;
        choice->candidates[i].lender = ladder[i].same_class ? NULL : &ladder[i].row->form;
    }
    TRY(generate_choice(f, gpu, choice));

    char notes[680];
    snprintf(notes, sizeof notes, "%s", t->trouble);
    bool any_near = note_refusals(ladder, choice, notes, sizeof notes);
    *out =
        (selection){.config = choice->config, .rung = GSUM_RUNG_DEFAULT, .retry_at = t->retry_at};
    if (choice->index < choice->count)
        accept(&ladder[choice->index], notes, out);
    else
        snprintf(out->reason, sizeof out->reason, "default: no tuning for sm_%d %s '%s'%s", gpu->sm,
                 any_near ? "suits" : "is near", name.text, notes);
    return GSUM_OK;
}

gsum_status select_choice(const form *f, const gpu_model *gpu, config_choice *choice,
                          selection *out)
{
    const tunings *t = NULL;
    TRY(tunings_get(gpu->sm, &t));
    candidate *ladder = calloc(t->count + 1, sizeof *ladder);
    choice->candidates = calloc(t->count + 1, sizeof *choice->candidates);
    gsum_status status =
        ladder && choice->candidates ? descend(t, ladder, f, gpu, choice, out) : FAIL_NO_MEMORY();
    free(ladder);
    free(choice->candidates);
    tunings_release(t);
    return status;
}

gsum_status select_config(const form *f, const gpu_model *gpu, selection *out)
{
    return select_choice(f, gpu, &(config_choice){0}, out);
}

const char *select_rung_name(gsum_rung rung)
{
    static const char *const names[] = {[GSUM_RUNG_PINNED] = "pinned",
                                        [GSUM_RUNG_TUNED] = "tuned",
                                        [GSUM_RUNG_NEAREST] = "nearest",
                                        [GSUM_RUNG_SAME_SM] = "same-sm",
                                        [GSUM_RUNG_DEFAULT] = "default"};
    return names[rung];
}
