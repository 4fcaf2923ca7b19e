#!/bin/bash
# shellcheck disable=SC2016 # the quoted words are for the shells of tasks

readonly tree=/sys/fs/cgroup/system.slice/berth-keeper.service

no_group_is_left() {
    ! compgen -G "$tree/task-*"
}

# The words of a task that holds so many MiB for a moment.
hold() {
    echo "dd if=/dev/zero of=/dev/null bs=${1}M count=1 2>/dev/null"
}

claim "a task within its memory reports its peak"
job=$(start_as ada "$(hold 40)" --memory 64Mi)
expect exited:0 "$(endings_of "$job")"
get "tasks/$job.0" '.attempts[0].peak_memory / 1048576 | . > 40 and . <= 64' >/dev/null

claim "the kernel kills the whole of a task that passes its memory, and nothing else"
keeper=$(main_pid berth-keeper)
expect 'out_of_memory:*' "$(endings_of "$(start_as ada "$(hold 200); sleep 1000" --memory 64Mi)")"

# Really using up an emulated guest's memory takes it many minutes of paging, so the kernel is told that it has run out.
claim "when the node runs out, the kernel's victim is a task, which runs again if it was within its memory"
job=$(start_as ada "$(gate victim)" --memory 64Mi)
await test -s /tmp/victim.pid
task=$(</tmp/victim.pid)
echo f >/proc/sysrq-trigger
await test ! -e "/proc/$task"
touch /tmp/victim.go
expect 'lost:null exited:0' "$(endings_of "$job")"
expect "$keeper" "$(main_pid berth-keeper)"

claim "tasks that compete for a core get it in proportion to their cpu"
small=$(start_as ada 'echo $$ >/tmp/small.pid; while :; do :; done' --cpu 0.2)
large=$(start_as ada 'echo $$ >/tmp/large.pid; while :; do :; done' --cpu 0.8)
await test -s /tmp/small.pid -a -s /tmp/large.pid
ticks() {
    awk '{ printf "%d ", $14 + $15 }' "/proc/$(</tmp/small.pid)/stat" "/proc/$(</tmp/large.pid)/stat"
}
read -r small_before large_before <<<"$(ticks)"
sleep 5
read -r small_after large_after <<<"$(ticks)"
as ada cancel "$small" "$large" >/dev/null 2>&1
expect '[345]' $(((2 * (large_after - large_before) / (small_after - small_before) + 1) / 2))

claim "a daemon that a task leaves is killed, and no cgroup stays"
run_as ada 'setsid env -i sleep 1000 >/dev/null 2>&1 & echo $! >/tmp/daemon.pid'
test ! -e "/proc/$(</tmp/daemon.pid)"
await no_group_is_left

claim "a task may lock memory, as RDMA needs"
expect unlimited "$(ulimit -l unlimited && run_as ada 'ulimit -l')"

claim "a task outlives its agent, and keeps its limits through a reload of systemd"
job=$(start_as ada "$(gate reload); $(hold 200)" --memory 64Mi)
await test -s /tmp/reload.pid
systemctl daemon-reload
systemctl restart berth-agent
touch /tmp/reload.go
expect 'out_of_memory:null' "$(endings_of "$job")"

claim "a keeper that is killed leaves no process, and its task runs again"
job=$(start_as ada "$(gate keeper)")
await test -s /tmp/keeper.pid
task=$(</tmp/keeper.pid)
kill -KILL "$keeper"
await test ! -e "/proc/$task"
touch /tmp/keeper.go
expect 'lost:null exited:0' "$(endings_of "$job")"
await no_group_is_left
