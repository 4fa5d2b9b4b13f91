/* The account of where the tuner's time went. */
#ifndef TUNER_RUN_SPENT_H
#define TUNER_RUN_SPENT_H

typedef struct time_spent {
    double compile, verify, measure; /* seconds */
} time_spent;

#endif
