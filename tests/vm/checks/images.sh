#!/bin/bash
# shellcheck disable=SC2016 # the quoted words are for the shells of tasks

readonly registry=127.0.0.1:5000
readonly image=$registry/lab/tiny:v1

publish_image() {
    mkdir -p /root/image/layer/bin
    cd /root/image || return
    cp /bin/busybox layer/bin
    for program in sh cat id ls grep sleep touch dd; do
        ln -s busybox layer/bin/$program
    done
    tar -C layer -cf layer.tar .
    umoci init --layout layout
    umoci new --image layout:v1
    umoci raw add-layer --image layout:v1 layer.tar
    umoci config --image layout:v1 --config.env PATH=/bin
    echo "{version: 0.1, storage: {filesystem: {rootdirectory: $PWD/store}}, http: {addr: '$registry'}}" >registry.yml
    systemd-run --quiet --unit registry docker-registry serve "$PWD/registry.yml"
    await curl --fail http://$registry/v2/
    skopeo copy --quiet --dest-tls-verify=false oci:layout:v1 "docker://$image"
    cd /
}

in_image() {
    run_as ada "$1" --image "$image" "${@:2}"
}

publish_image
install_driver
echo "BERTH_INSECURE_REGISTRY=$registry" >>/etc/berth/agent.env
systemctl restart berth-agent

claim "a task runs in its image, under its account and in its cgroup, and can gain nothing"
expect 'ada 0::*/berth-keeper.service/task-* NoNewPrivs: 1 no Debian' \
    "$(in_image 'echo $(id -un) $(cat /proc/self/cgroup) $(grep NoNewPrivs /proc/self/status) \
                      $(test -e /etc/debian_version || echo no Debian)')"

claim "it writes to its own /tmp and to a mount, and not to the root"
expect '*Read-only file system' \
    "$(in_image 'touch /tmp/own /data/made && ! touch /bin/made 2>&1' --mount /home/ada:/data)"
expect ada "$(stat --format %U /home/ada/made)"
test ! -e /tmp/own

claim "its memory is limited, /dev/shm included"
expect 'out_of_memory:*' \
    "$(endings_of "$(start_as ada 'dd if=/dev/zero of=/dev/shm/large bs=1M count=100' --image "$image" --memory 32Mi)")"

claim "it finds the driver's libraries, and only its own cards"
expect $'nvidia2 nvidiactl as 0\n/dev/nvidia2 /dev/nvidiactl cuda' \
    "$(in_image "$OPEN_CARDS"'; echo /dev/nvidia* $(cat $LD_LIBRARY_PATH/libcuda.so.1)' \
        --gpu 1 --constraint gpu_model=A100)"
expect 'none' "$(in_image 'ls /dev/nvidia* /usr/local/nvidia 2>/dev/null || echo none')"

claim "a mount of the node's /dev gives it no other card"
expect '*Operation not permitted' "$(in_image 'cat /node/nvidia0 2>&1 || true' --mount /dev:/node)"

claim "the image runs while its registry is down, and leaves no mount on the node"
systemctl stop registry
expect cached "$(in_image 'echo cached')"
expect '' "$(grep berth /proc/1/mountinfo || true)"
