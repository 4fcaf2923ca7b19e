#!/bin/bash
# shellcheck disable=SC2016 # the quoted words are for the shells of tasks

if [ ! -e /root/cut ]; then
    claim "the power goes under a running task, just after a job was accepted"
    ended=$(start_as ada 'echo once >>/home/ada/ended; sync /home/ada/ended /home/ada')
    expect exited:0 "$(endings_of "$ended")"
    running=$(start_as ada '[ $BERTH_ATTEMPT != 0 ] || { touch /tmp/running; sleep 1000; }')
    await test -e /tmp/running
    # Only this note is synced, and to a file that exists already, so that it takes as little as can be with it.
    head -c 100 /dev/zero >/root/cut
    sync /root/cut /root
    accepted=$(start_as ada true)
    echo "$ended $running $accepted" | dd of=/root/cut conv=notrunc,fdatasync status=none
    echo b >/proc/sysrq-trigger
fi

read -r ended running accepted </root/cut
claim "the units come back by themselves, and nothing that was accepted is lost or run twice"
await get nodes/node1 '.state == "ready"'
expect 'lost:null exited:0' "$(endings_of "$running")"
expect exited:0 "$(endings_of "$accepted")"
expect exited:0 "$(endings_of "$ended")"
expect once "$(</home/ada/ended)"
