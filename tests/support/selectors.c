#include "tests/support/selectors.h"

void selector_store(const char *file, const gpu_model *gpu, const char *region,
                    const db_node *nodes, int count)
{
    db_run run = {*gpu, 13000, 13000, .template_version = "any"};
    assert_ok(db_begin_run(file, &run));
    assert_ok(db_record_survey(file, &run, &(db_survey){.region = region},
                               &(db_survey_rows){.nodes = nodes, .nnodes = (size_t)count}));
}
