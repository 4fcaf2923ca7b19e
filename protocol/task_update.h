/* What the server has to tell a node about an attempt after its start: a new time limit, and signals.
 *
 * An update is a state rather than an event. It has the limit as it now is, and the attempt's latest signals, each with
 * a number that only rises. The keeper takes the limit, and sends the signals whose number is new to it. Every
 * heartbeat repeats the limit and the last number of each attempt that has had an update, and the server answers with
 * an update for as long as those differ from its own. So an update can be lost or repeated, and the server or the agent
 * can be restarted at any point, and each signal is still sent once. */
#pragma once

#include "base/codec.h"

/* A node that is out of reach while an attempt gets more signals than this misses the oldest. */
enum { TASK_SIGNALS_KEPT = 16 };

/* Oldest first. */
struct task_signals {
    unsigned count;
    struct task_signal {
        int64_t number;
        int signal;
    } items[TASK_SIGNALS_KEPT];
};

struct task_update {
    int64_t time_limit_ms; /* from the attempt's start; 0: none */
    struct task_signals signals;
};

/* `number` must be above the last. */
void task_signals_add(struct task_signals *signals, int64_t number, int signal);
/* 0 for none, and for NULL. */
int64_t task_signals_last_number(const struct task_signals *signals);

/* As one field for each signal. */
void task_signals_encode(const struct task_signals *signals, unsigned tag, GString *out);
/* Adds the signal of such a field, or marks the reader damaged. */
void task_signals_take(struct task_signals *signals, struct codec_reader *field);

/* It writes at least one byte. */
void task_update_encode(const struct task_update *update, GString *out);
/* To free. NULL if it is damaged, or there are no bytes. */
struct task_update *task_update_decode(struct bytes bytes);
