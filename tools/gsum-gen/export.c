#include "tools/gsum-gen/export.h"

#include "base/error.h"
#include "runtime/codegen/lua_values.h"

extern const script_file export_scripts[]; /* the contents of templates/ in this folder */

static gsum_status read_header(lua_State *lua, void *out)
{
    exported *h = out;
    get_string(lua, "config", h->config.text, sizeof h->config.text);
    return get_copy(lua, "source", &h->source);
}

gsum_status export_header(const form *f, const gpu_model *gpu, const header_request *wanted,
                          exported *out)
{
    *out = (exported){0};
    TRY(operation_check_code(&f->operation, f->op, f->type));
    return generate_ask(&(generate_request){
        export_scripts,
        "export/header",
        "build",
        f,
        gpu,
        {wanted->settings, wanted->tuned, wanted->name, wanted->problem, wanted->origin},
        read_header,
        out});
}
