#!/bin/sh
# A node in shell, curl and jq, to show that the heartbeat is the whole protocol:
#   BERTH_SERVER=http://127.0.0.1:7878 BERTH_TOKEN=$(berth token create toy --role node) ./agent.sh toy
# It starts and stops tasks, and reports how they end. It enforces no limit, prints tasks' output as its own, and
# leaves them running if it is stopped.
set -eu

node=$BERTH_SERVER/v1/nodes/$1
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
trap exit INT TERM
mkdir "$state/running" "$state/finished"

# The token goes through a file, as other users can read a command line.
printf 'Authorization: Bearer %s\n' "$BERTH_TOKEN" >"$state/header"
post() {
    curl -sS --fail --max-time 30 -H "@$state/header" --data-binary @- "$node/$1"
}

# An attempt stays in running/ until the server has its result, so it is never left out of both lists.
report() {
    running=$(find "$state/running" -type f -exec basename {} \; | jq -nR '[inputs]')
    find "$state/finished" -type f -exec cat {} + |
        jq -s --argjson running "$running" --argjson cpu "$(nproc)" \
            '{resources: {$cpu, memory: "1Gi"}, running: ($running - map(.id)), finished: ., wait: "250ms"}'
}

finish() {
    printf '{"id": "%s", "exit_code": %d}\n' "$1" "$2" >"$state/$1.result"
    mv "$state/$1.result" "$state/finished/$1"
}

start() {
    id=$(printf %s "$1" | jq -r .id)
    [ ! -e "$state/running/$id" ] || return 0
    printf %s "$1" | jq -j '.script // ""' >"$state/$id.script"
    chmod +x "$state/$id.script"
    words=$(printf %s "$1" | jq -r --arg script "$state/$id.script" \
        '["-C", .cwd // ".", "PATH=" + env.PATH] + (.env | to_entries | map("\(.key)=\(.value)"))
         + (if .script then [$script] else .command end) | @sh')
    : >"$state/running/$id"
    (
        eval "exec setsid env -i $words" </dev/null &
        echo $! >"$state/running/$id"
        code=0
        wait $! || code=$?
        rm "$state/$id.script"
        finish "$id" "$code"
    ) &
}

stop() {
    if [ ! -e "$state/running/$1" ]; then
        finish "$1" 1
    elif [ ! -e "$state/finished/$1" ] && read -r group <"$state/running/$1"; then
        kill -s KILL -- "-$group" 2>/dev/null || true
    fi
}

while :; do
    sent=$(report)
    orders=$(printf %s "$sent" | post heartbeat) || { sleep 1 && continue; }
    for id in $(printf %s "$sent" | jq -r '.finished[].id'); do
        rm -f "$state/running/$id" "$state/finished/$id"
    done
    printf %s "$orders" | jq -c '.start[]' | while read -r order; do start "$order"; done
    printf %s "$orders" | jq -r '.stop[].id' | while read -r id; do stop "$id"; done
    for id in $(printf %s "$orders" | jq -r '.logs[]?.id'); do
        printf 'this agent keeps no logs' | post "logs/$id?gone=true" >/dev/null || true
    done
done
