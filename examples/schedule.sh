#!/bin/sh
# Notes how much this directory holds, at 06:30 on weekdays:
#   berth schedule set disk-report --cron '30 6 * * 1-5' --time-zone Europe/Paris schedule.sh
set -eu

echo "$(date +%F) $(du -sk . | cut -f1) KiB" >>disk-report.txt
