/* Turns a hang into a failure that shows where each thread is. */
#pragma once

/* Each thread that is to be shown calls it once. */
void watchdog_enrol(void);

/* Puts off the failure. */
void watchdog_feed(void);

/* The main thread calls it at the start, and whenever it has joined the others. */
void watchdog_keep_only_main(void);
