#!/bin/bash

claim "the commands of the manual make a cluster that runs a job"
expect cgroup2fs "$(stat --file-system --format %T /sys/fs/cgroup)"
install_by_the_manual /payload/new

claim "the server has an account of its own, and the keeper a unit and a cgroup"
expect berth "$(ps -o user= -p "$(main_pid berth-server)")"
expect '0::/system.slice/berth-keeper.service/keeper' "$(<"/proc/$(main_pid berth-keeper)/cgroup")"
