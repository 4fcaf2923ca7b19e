#!/bin/bash
# shellcheck disable=SC2016 # the quoted words are for the shells of tasks

install_driver

claim "a task opens only its own cards, which it counts from 0"
expect 'nvidia2 nvidiactl as 0' "$(run_as ada "$OPEN_CARDS" --gpu 1 --constraint gpu_model=A100)"
expect 'nvidia0 nvidia1 nvidiactl as 0,1' "$(run_as ada "$OPEN_CARDS" --gpu 2)"
expect 'nvidiactl as ' "$(run_as ada "$OPEN_CARDS")"

claim "no other path leads to a card"
mknod -m 666 /var/tmp/alias c 195 2
expect '*Operation not permitted' "$(run_as ada 'cat /var/tmp/alias 2>&1 || true')"

claim "that outlasts the agent and a reload of systemd"
job=$(start_as ada "$(gate devices); $OPEN_CARDS" --gpu 0.5 --constraint gpu_model=A100)
await test -s /tmp/devices.pid
systemctl daemon-reload
systemctl restart berth-agent
touch /tmp/devices.go
expect exited:0 "$(endings_of "$job")"
expect 'nvidia2 nvidiactl as 0' "$(as ada logs "$job")"

claim "a card that falls off the bus gets no task, and the node says why"
sed -i 's/^fit 0/lost 0/' /etc/berth/cards
await get nodes/node1 '.unusable_gpus == [1]'
expect '*GPU 1 is lost*' "$(admin node node1)"
expect 'nvidia1 nvidiactl as 0' "$(run_as ada "$OPEN_CARDS" --gpu 1 --constraint gpu_model=T4)"
sed -i 's/^lost/fit/' /etc/berth/cards
await get nodes/node1 '.capacity.gpu == 3'
