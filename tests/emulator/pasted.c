#include "tests/emulator/pasted.h"

#include "base/hash.h"
#include "db/embed.h"

#include <string.h>

EMBED_FILE(abi_text, "tests/emulator/abi.h");
EMBED_FILE(builtins_text, "tests/emulator/builtins.h");
EMBED_FILE(prelude_text, "tests/emulator/prelude.h");

const struct pasted pasted = {abi_text, builtins_text, prelude_text};

uint64_t pasted_hash(void)
{
    uint64_t hash = hash_bytes(0, pasted.abi, strlen(pasted.abi));
    hash = hash_bytes(hash, pasted.builtins, strlen(pasted.builtins));
    return hash_bytes(hash, pasted.prelude, strlen(pasted.prelude));
}
