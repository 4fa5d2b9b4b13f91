/* The one way to report a failure: a status, and a message kept for the calling thread. */
#pragma once

#include "gsum.h"

/* No public function returns this, since trouble with a file never fails a reduction. */
#define GSUM_ERROR_FILE ((gsum_status)0x100)

/* Sets the message that gsum_last_error returns. The arguments may quote the current message. */
void error_set(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Sets the message and gives `status`: `return FAIL(GSUM_ERROR_INVALID, "...", ...)`. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))

#define INVALID(...) FAIL(GSUM_ERROR_INVALID, __VA_ARGS__)
#define FAIL_NO_MEMORY() FAIL(GSUM_ERROR_NO_MEMORY, "out of host memory")

/* Returns from the calling function if `call` fails. Only where there is nothing to clean up. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        gsum_status try_status = (call);                                                           \
        if (try_status != GSUM_OK)                                                                 \
            return try_status;                                                                     \
    } while (0)

/* Writes a line to standard error if GSUM_LOG asks for it. */
void error_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
