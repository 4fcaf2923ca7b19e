#include "service/scheduler/cluster/vacancies.h"

void vacancies_note_gain(struct vacancies *vacancies, uint32_t slot)
{
    for (uint32_t at = 0; at < vacancies->gain_count; at++)
        if (vacancies->gains[at] == slot)
            return;
    if (vacancies->gain_count == GAINS_MAX) {
        vacancies->gain_count = 0;
        vacancies->everywhere = true;
        vacancies->elsewhere.count = 1;
        vacancies->elsewhere.corners[0] = CORNER_UNBOUNDED;
        for (unsigned kind = 0; kind < AXIS_KINDS; kind++)
            vacancies->total[kind] = BOUND_AMOUNT_MAX;
        vacancies->surveyed_version = 0;
    }
    vacancies->gains[vacancies->gain_count++] = slot;
}
