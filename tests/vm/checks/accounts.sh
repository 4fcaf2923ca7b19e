#!/bin/bash
# shellcheck disable=SC2016 # the quoted words are for the shells of tasks

groupadd lab
useradd --create-home --groups lab bob
for user in bob nemo daemon; do
    admin token create $user >/root/$user.token 2>/dev/null
done

claim "a task has its user's account, groups and home, and no capability"
expect 'bob bob lab /home/bob CapEff: 0000000000000000' \
    "$(run_as bob 'echo $(id -un) $(id -Gn) $HOME $(grep CapEff /proc/self/status)')"

claim "a user with no account, or with a system account, runs nothing"
for user in nemo daemon; do
    expect exited:126 "$(endings_of "$(start_as $user true)")"
done

claim "a task reaches no token, log or daemon, and nothing of another user's task"
job=$(start_as ada "echo secret | tee file; pwd >/tmp/ada.directory; $(gate accounts)" --cpu 0.1)
await test -s /tmp/accounts.pid
expect '' "$(run_as bob "
    for file in /etc/berth/agent.env /var/lib/berth/server/admin-token /proc/$(main_pid berth-agent)/environ \
        $(echo /var/lib/berth/agent/logs/*) $(</tmp/ada.directory)/file; do
        ! cat \$file >/dev/null 2>&1 || echo \$file
    done
    for pid in $(main_pid berth-keeper) $(</tmp/accounts.pid); do
        ! kill -0 \$pid 2>/dev/null || echo \$pid
    done" --cpu 0.1)"
touch /tmp/accounts.go
expect exited:0 "$(endings_of "$job")"
