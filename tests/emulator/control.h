/* What a test can ask of the emulator from inside the process. Both stand-ins report here.
 * Find these with dlsym on "libcuda.so.1"; on a real driver they are absent. */
#pragma once

#define EMU_PUBLIC __attribute__((visibility("default")))

/* Calls so far of the functions that match a shell pattern: "cuMemAlloc", "nvrtc*",
 * "*Synchronize". Names have no _v2. "injected" counts the failures that were injected. */
EMU_PUBLIC long gsum_emu_calls(const char *pattern);

/* Objects alive now: "allocations", "streams", "events", "graphs" (instantiated ones too),
 * "user_objects", "libraries" or "contexts". */
EMU_PUBLIC long gsum_emu_live(const char *kind);

/* Replaces GSUM_EMU_FAIL's rule, PATTERN:N[+][:CODE], and counts from now. "" fails nothing. */
EMU_PUBLIC void gsum_emu_fail(const char *rule);

/* The name of the call that was last made to fail, or "". */
EMU_PUBLIC const char *gsum_emu_last_failed(void);

/* For the stand-ins: counts and logs a call, then gives 0 or the code that it must fail with. */
EMU_PUBLIC int gsum_emu_note_call(const char *function, int usual_failure);
