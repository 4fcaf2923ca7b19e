#!/bin/bash
# What the checks share. Any command that fails ends its check. An emulated guest is slow, so deadlines are long.

trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO failed: $BASH_COMMAND" >&2' ERR
export BERTH_SERVER=http://head:7878 DEBIAN_FRONTEND=noninteractive
readonly PATIENCE=300

# Says what the next lines are to show.
claim() {
    echo "  $0: $*"
}

# expect WANTED FOUND: the first is a pattern.
expect() {
    # shellcheck disable=SC2053
    [[ $2 == $1 ]] || { echo "${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: expected '$1', found '$2'" >&2 && exit 1; }
}

await() {
    local deadline=$((SECONDS + PATIENCE))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { echo "not within $PATIENCE s: $*" >&2 && exit 1; }
        sleep 1
    done
}

admin() {
    BERTH_TOKEN_FILE=/var/lib/berth/server/admin-token timeout "$PATIENCE" berth "$@"
}

# as USER ARGUMENT...: the client, with that user's token.
as() {
    BERTH_TOKEN_FILE=/root/$1.token env -u HOME timeout "$PATIENCE" berth "${@:2}"
}

# run_as USER SCRIPT [FLAG...]: prints the task's output.
run_as() {
    as "$1" run --cwd none "${@:3}" -- sh -c "$2"
}

# start_as USER SCRIPT [FLAG...]: prints the job's id.
start_as() {
    as "$1" submit --cwd none "${@:3}" -- sh -c "$2"
}

# get PATH FILTER: part of an answer of the API, as an admin.
get() {
    curl --silent --fail --header "Authorization: Bearer $(</var/lib/berth/server/admin-token)" "$BERTH_SERVER/v1/$1" |
        jq --exit-status --raw-output --compact-output "$2"
}

# Waits for the job's end, and prints how each attempt of its first task ended.
endings_of() {
    get "jobs/$1?wait=${PATIENCE}s" .state >/dev/null
    get "tasks/$1.0" '[.attempts[] | "\(.reason):\(.exit_code)"] | join(" ")'
}

# The words of a task that writes its pid to /tmp/NAME.pid, and then waits until /tmp/NAME.go exists.
gate() {
    echo "echo \$\$ >/tmp/$1.pid; until [ -e /tmp/$1.go ]; do sleep 1; done"
}

main_pid() {
    systemctl show --property MainPID --value "$1"
}

# manual_block N: the Nth block of commands under "Three machines in ten minutes".
manual_block() {
    awk -v wanted="$1" '/^## / { inside = /Three machines/ } inside && /^```/ { fences++; next }
                        inside && fences == 2 * wanted - 1' /payload/install.md
}

# install_by_the_manual FOLDER [EDIT]: with the package in that folder, and the server's commands edited by sed.
# The guest is both `head` and `node1`.
install_by_the_manual() {
    local tokens
    echo '127.0.0.1 localhost head node1' >/etc/hosts
    cd "$1" || return
    manual_block 1 | sed "${2-}" | env -u BERTH_SERVER bash -e >/root/head.log 2>&1 ||
        { cat /root/head.log && return 1; }
    mapfile -t tokens < <(grep --line-regexp '[[:alnum:]_-]\{32,\}' /root/head.log)
    expect 2 "${#tokens[@]}"
    manual_block 2 | sed "s/the first token/${tokens[0]}/" | bash -e >/root/node.log 2>&1 ||
        { cat /root/node.log && return 1; }
    echo "${tokens[1]}" >/root/ada.token
    await get nodes/node1 '.state == "ready"'
    manual_block 3 | sed "s/the second token/${tokens[1]}/" |
        setpriv --reuid ada --regid ada --init-groups --reset-env bash -e >/root/ada.log 2>&1
    expect 4 "$(grep --count 'node1$' /root/ada.log)"
    cd /
}

# Gives the agent a stand-in for NVIDIA's driver, with three cards whose files are not in the order of the bus.
install_driver() {
    local folder=/usr/lib/x86_64-linux-gnu minor
    [ ! -e /dev/nvidiactl ] || return 0
    cp /payload/libnvidia-ml.so $folder/libnvidia-ml.so.550.1
    ln -sf libnvidia-ml.so.550.1 $folder/libnvidia-ml.so.1
    echo cuda >$folder/libcuda.so.550.1
    ln -sf libcuda.so.550.1 $folder/libcuda.so.1
    for minor in 0 1 2; do
        mknod -m 666 "/dev/nvidia$minor" c 195 "$minor"
    done
    mknod -m 666 /dev/nvidiactl c 195 255
    printf 'fit %s\n' '2 NVIDIA A100-SXM4-80GB' '0 Tesla T4' '1 Tesla T4' >/etc/berth/cards
    echo STAND_IN_GPUS=/etc/berth/cards >>/etc/berth/agent.env
    systemctl restart berth-agent
    await get nodes/node1 '.capacity.gpu == 3'
}

# The words of a task that prints the cards which the kernel lets it open. No driver is behind the stand-ins, so those
# fail as "No such device or address", and the others as "Operation not permitted".
# shellcheck disable=SC2016,SC2034 # for the task's shell, and for the checks
readonly OPEN_CARDS='for file in /dev/nvidia[0-9c]*; do
    cat $file 2>&1 | grep -q "No such device" && printf "%s " ${file#/dev/}
done; echo "as $CUDA_VISIBLE_DEVICES"'
