#include "tests/emulator/pasted.h"

#include "base/hash.h"

#include <string.h>

#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata\n" #name "_text: .incbin \"tests/emulator/" #name ".h\"\n"       \
            ".byte 0\n .popsection");                                                              \
    extern const char name##_text[] __attribute__((visibility("hidden")))
EMBED(abi);
EMBED(builtins);
EMBED(prelude);

const struct pasted pasted = {abi_text, builtins_text, prelude_text};

uint64_t pasted_hash(void)
{
    uint64_t hash = hash_bytes(0, pasted.abi, strlen(pasted.abi));
    hash = hash_bytes(hash, pasted.builtins, strlen(pasted.builtins));
    return hash_bytes(hash, pasted.prelude, strlen(pasted.prelude));
}
