/* Every tool says what is wrong in GSUM_TEMPLATES, where the library only logs it. */
#include "runtime/codegen/user_families.h"

#include "tools/cli/cli.h"

static void warn(const char *fault)
{
    cli_warn("left out of GSUM_TEMPLATES: %s", fault);
}

__attribute__((constructor)) static void report_aloud(void)
{
    user_families_report = warn;
}
