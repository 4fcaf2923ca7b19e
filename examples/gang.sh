#!/bin/sh
# Tasks that start together and know where the others are:
#   berth submit --gang --count 2 gang.sh
# For real training, add --gpu 8 --constraint 'host<=1' to give each task a node of its own.
set -eu

echo "rank $PET_NODE_RANK of $PET_NNODES, among $BERTH_GANG_HOSTS, meets at $MASTER_ADDR:$MASTER_PORT"
# In its place: exec torchrun train.py
