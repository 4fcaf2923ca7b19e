#include "service/scheduler/order/share.h"

void share_key_weigh(struct share_key *key, enum queue_policy policy, const double amounts[RESOURCE_KINDS_MAX],
                     resource_set kinds, const struct resources *total, double weight)
{
    key->weightless = weight == 0;
    key->memory_share = 0;
    int count = 0;
    BITS_EACH(kind, kinds) {
        if (total->amount[kind] == 0 || amounts[kind] == 0)
            continue;
        /* One division of exact operands, so that equal fractions give equal shares. */
        double share = amounts[kind] / ((double)total->amount[kind] * (weight > 0 ? weight : 1));
        if (policy == POLICY_FAIR && kind == RESOURCE_MEMORY)
            key->memory_share = share;
        int at = count++;
        for (; at > 0 && key->shares[at - 1] < share; at--)
            key->shares[at] = key->shares[at - 1];
        key->shares[at] = share;
    }
    key->shares[count] = 0;
}

void share_key_measure(struct share_key *key, enum queue_policy policy, const struct resources *used, int64_t times,
                       resource_set kinds, const struct resources *total, double weight)
{
    double amounts[RESOURCE_KINDS_MAX];
    BITS_EACH(kind, kinds)
        amounts[kind] = (double)(used->amount[kind] * times);
    share_key_weigh(key, policy, amounts, kinds, total, weight);
}
