#!/bin/bash
# shellcheck disable=SC2016 # the quoted words are for the shells of tasks

keeper_is_current() {
    [ "/proc/$(main_pid berth-keeper)/exe" -ef /usr/bin/berth ]
}

upgrade() {
    apt install -y "$@" /payload/new/berth_*.deb >/root/upgrade.log 2>&1 || { cat /root/upgrade.log && return 1; }
}

claim "removing the package stops its units, and keeps the data"
apt-get purge -y berth >/dev/null
expect '' "$(pgrep berth || true)"
test -s /var/lib/berth/server/admin-token
rm -r /var/lib/berth /etc/berth
userdel --remove ada 2>/dev/null

claim "the last release runs a task"
# Its units count as started before they serve.
install_by_the_manual /payload/old "/^export/a timeout $PATIENCE sh -c 'until berth status; do sleep 1; done'"
ended=$(start_as ada 'echo early')
expect exited:0 "$(endings_of "$ended")"
running=$(start_as ada "echo before; $(gate upgrade); echo after; exit 7" --memory 64Mi --cpu 0.5)
held=$(start_as ada true --held)
await test -s /tmp/upgrade.pid
keeper=$(main_pid berth-keeper)

claim "the new package replaces the server and the agent under it"
upgrade
for unit in berth-server berth-agent; do
    test "/proc/$(main_pid $unit)/exe" -ef /usr/bin/berth
done
expect "$keeper" "$(main_pid berth-keeper)"
await get nodes/node1 '.capabilities'
expect ada "$(run_as ada 'id -un' --cpu 0.5)"

claim "the task ends as it would have, and the rest is as it was"
touch /tmp/upgrade.go
expect exited:7 "$(endings_of "$running")"
expect $'before\nafter' "$(as ada logs "$running")"
expect early "$(as ada logs "$ended")"
as ada release "$held" >/dev/null 2>&1
expect exited:0 "$(endings_of "$held")"

claim "the old keeper is restarted as the changelog says, and the agent comes back with it"
systemctl restart berth-keeper
keeper_is_current
expect ada "$(run_as ada 'id -un')"

claim "a keeper of this release upgrades itself once its node is empty"
running=$(start_as ada "$(gate again)")
await test -s /tmp/again.pid
keeper=$(main_pid berth-keeper)
upgrade --reinstall
touch /tmp/again.go
expect exited:0 "$(endings_of "$running")"
await keeper_is_current
expect "$keeper" "$(main_pid berth-keeper)"
expect '0::*/berth-keeper.service/task-*' "$(run_as ada 'cat /proc/self/cgroup')"
