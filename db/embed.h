/* Puts a file's bytes into the binary. */
#pragma once

/* Defines the arrays `name` and `name_end`, where there is a zero byte. The assembler reads the
 * file, so rules.mk must name it as a prerequisite. */
#define EMBED_FILE(name, file)                                                                     \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ": .incbin \"" file "\"\n" #name            \
            "_end: .byte 0\n.popsection");                                                         \
    extern __attribute__((visibility("hidden"))) const char(name)[], name##_end[]
