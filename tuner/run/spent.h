/* The account of where the tuner's time went. */
#pragma once

typedef struct time_spent {
    double compile, verify, measure; /* seconds */
} time_spent;
