#!/bin/sh
# One task for each pair of a learning rate and a seed:
#   berth submit --count 6 --cpu 0.5 --retries 1 --output 'sweep-%a.txt' sweep.sh
set -eu

set -- 0.1 0.01 0.001
seed=$((BERTH_TASK_INDEX / $#))
shift $((BERTH_TASK_INDEX % $#))
rate=$1

# In its place: exec python train.py --rate "$rate" --seed "$seed"
echo "rate=$rate seed=$seed"
