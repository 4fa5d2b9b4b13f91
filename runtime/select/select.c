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

/* A user's code can cost anything, so its tunings say nothing about other code. */
static bool may_lend(const class_name *lender, const class_name *borrower)
{
    const char *lent = strstr(lender->text, CLASS_CODE);
    const char *own = strstr(borrower->text, CLASS_CODE);
    return !lent || (own && strncmp(lent, own, 1 + strcspn(lent + 1, " ")) == 0);
}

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
    if (!r->pinned && credible && !isinf(c.distance) && may_lend(&r->class, name))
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

/* A config that makes large tiles of results has too few for the GPU if the results are fewer. */
static gsum_status check_busy(const tuning_row *lender, const form *f, const gpu_model *gpu)
{
    int64_t here = 0, there = 0;
    TRY(generate_blocks(f, gpu, &lender->config, &here));
    if (here >= 2 * (int64_t)gpu->multiprocessors)
        return GSUM_OK;
    TRY(generate_blocks(&lender->form, gpu, &lender->config, &there));
    if (5 * here >= 3 * there) /* with fewer, it can take half as long again */
        return GSUM_OK;
    return FAIL(GSUM_ERROR_UNSUPPORTED, "it would launch only %lld blocks here, against %lld there",
                (long long)here, (long long)there);
}

/* Along axes, a small change of shape can leave most of a config's threads idle. A family's rule
 * follows such changes, so another class is a guide only if the rule treats it as it does this.
 * `own` is this problem's default, or empty until a candidate needs it. */
static gsum_status check_guide(const candidate *c, const form *f, const gpu_model *gpu, config *own)
{
    config lenders;
    if (f->layout == LAYOUT_WHOLE || c->same_class)
        return GSUM_OK;
    if (!*own->text)
        TRY(generate_config(f, gpu, "", own));
    TRY(generate_config(&c->row->form, gpu, "", &lenders));
    if (strcmp(own->text, lenders.text) != 0)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "that problem has another default config");
    return check_busy(c->row, f, gpu);
}

/* Adds the last error to the notes, as the reason why a candidate was not taken. */
static void note_refusal(const candidate *c, char *notes, size_t size)
{
    size_t used = strlen(notes);
    if (c->rung <= GSUM_RUNG_TUNED)
        snprintf(notes + used, size - used, "; passed over this class's %.120s", gsum_last_error());
    else
        snprintf(notes + used, size - used, "; passed over the winner for '%s' on %s: %.120s",
                 c->row->class.text, c->row->gpu.name, gsum_last_error());
}

/* Takes the first candidate whose config suits this problem, or else the default. */
static gsum_status descend(const shelf *s, const candidate *ladder, size_t count, const form *f,
                           const gpu_model *gpu, selection *out)
{
    char notes[680];
    config own = {""};
    snprintf(notes, sizeof notes, "%s", s->trouble);
    for (size_t i = 0; i < count; i++) {
        gsum_status status = check_guide(&ladder[i], f, gpu, &own);
        if (status == GSUM_OK)
            status = generate_config(f, gpu, ladder[i].row->config.text, &out->config);
        if (status == GSUM_ERROR_NO_MEMORY)
            return status;
        if (status == GSUM_OK) {
            accept(&ladder[i], notes, out);
            return GSUM_OK;
        }
        if (i == 0 || ladder[i - 1].rung <= GSUM_RUNG_TUNED) /* its own, and the first lender */
            note_refusal(&ladder[i], notes, sizeof notes);
    }
    out->rung = GSUM_RUNG_DEFAULT;
    snprintf(out->reason, sizeof out->reason, "default: no tuning for sm_%d %s '%s'%s", gpu->sm,
             count ? "suits" : "is near", class_of(f).text, notes);
    return generate_config(f, gpu, "", &out->config);
}

static gsum_status select_from(const shelf *s, const form *f, const gpu_model *gpu, selection *out)
{
    candidate *ladder = calloc(s->count + 1, sizeof *ladder);
    if (!ladder)
        return FAIL_NO_MEMORY();
    class_name name = class_of(f);
    size_t count = 0;
    for (size_t i = 0; i < s->count; i++) {
        ladder[count] = rank(&s->rows[i], f, &name, gpu);
        count += ladder[count].rung != GSUM_RUNG_DEFAULT;
    }
    qsort(ladder, count, sizeof *ladder, compare_candidates);
    gsum_status status = descend(s, ladder, count, f, gpu, out);
    free(ladder);
    return status;
}

gsum_status select_config(const form *f, const gpu_model *gpu, selection *out)
{
    *out = (selection){0};
    const shelf *s = NULL;
    TRY(tunings_take(gpu->sm, &s));
    gsum_status status = select_from(s, f, gpu, out);
    tunings_put_back();
    return status;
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
