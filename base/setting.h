/* Switches in the environment. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

static inline bool setting_is_on(const char *variable)
{
    const char *value = getenv(variable);
    if (!value || !*value)
        return false;
    static const char *const off[] = {"0", "false", "no", "off"};
    for (size_t i = 0; i < sizeof off / sizeof *off; i++)
        if (strcasecmp(value, off[i]) == 0)
            return false;
    return true;
}
