#include "tools/cli/title.h"

#include "runtime/select/class.h"

#include <stdio.h>
#include <string.h>

problem_text title_of(const char *problem, const char *class_text)
{
    const char *code = strstr(class_text, CLASS_CODE);
    int length = code ? 1 + (int)strcspn(code + 1, " ") : 0;
    problem_text title;
    snprintf(title.text, sizeof title.text, "%s%.*s", problem, length, code ? code : "");
    return title;
}
