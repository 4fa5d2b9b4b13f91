#include "runtime/select/selector.h"

#include "base/array.h"

bool selector_add(selector *s, const selector_node *node)
{
    selector_node *nodes = array_with_room(s->nodes, s->count, &s->capacity, sizeof *nodes);
    if (nodes) {
        s->nodes = nodes;
        nodes[s->count++] = *node;
    }
    return nodes != NULL;
}

static int compare_number(const void *number, const void *node)
{
    return *(const int *)number - ((const selector_node *)node)->number;
}

selector_path selector_walk(const selector *s, const features *of)
{
    selector_path way = {0};
    for (int number = 1; s->count > 0 && way.depth < SELECTOR_MOST_DEPTH;) {
        const selector_node *node =
            bsearch(&number, s->nodes, s->count, sizeof *node, compare_number);
        if (node)
            way.nodes[way.depth++] = node;
        if (!node || node->feature < 0)
            break;
        number = 2 * number + !(of->values[node->feature] < node->below);
    }
    return way;
}

static size_t append_if_new(const selector_node **list, size_t count, const selector_node *node)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(list[i]->config.text, node->config.text) == 0)
            return count;
    list[count] = node;
    return count + (*node->config.text != '\0');
}

size_t selector_choices(const selector *s, const selector_path *way,
                        const selector_node *out[SELECTOR_MOST_CHOICES])
{
    size_t count = 0;
    for (int i = way->depth - 1; i >= 0; i--)
        count = append_if_new(out, count, way->nodes[i]);
    for (size_t i = 0; i < s->count && i < SELECTOR_MOST_POOL && s->nodes[i].number == 0; i++)
        count = append_if_new(out, count, &s->nodes[i]);
    return count;
}
