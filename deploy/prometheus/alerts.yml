# Scrape each cluster's replicas as a job of its own. The cluster's gauges move with the leader, so rules drop
# `instance` from them: a failover then restarts no alert's clock.
groups:
  - name: berth
    rules:
      - alert: BerthNoLeader
        # The second part holds once no replica of a job that had one today answers at all.
        expr: |
          max by (job) (berth_leader) == 0
          or (max by (job) (up) == 0 and on (job) max_over_time(berth_build_info[1d]))
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No replica of {{ $labels.job }} leads
          description: Running tasks go on, but none is accepted or placed. Check the replicas and Redis.

      - alert: BerthRedisUnreachable
        expr: berth_ready == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Replica {{ $labels.instance }} cannot reach or use Redis
          description: Its /readyz and its log name the cause.

      - alert: BerthNodesLost
        expr: max by (job) (berth_nodes{state="lost"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Nodes of {{ $labels.job }} are lost: {{ $value }}"
          description: "`berth nodes` lists them. Start their agents again, or remove them with `berth node delete`."

      - alert: BerthQueueStarved
        # A queue that has its whole guarantee of one resource that it waits for is owed nothing of the others.
        expr: |
          max by (job, queue, resource) (
            (berth_queue_used < berth_queue_min and berth_queue_used < berth_queue_demand)
            unless on (job, queue)
            (berth_queue_used >= berth_queue_min > 0 and berth_queue_used < berth_queue_demand)
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Queue {{ $labels.queue }} waits below its guarantee of {{ $labels.resource }}
          description: "`berth why JOB` gives the cause for each of its waiting jobs."

      - alert: BerthNoticesStuck
        expr: max by (job, hook) (berth_notices_oldest_seconds) > 1800
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Notices wait for hook {{ $labels.hook }}
          description: "`berth hooks` shows its last failure. They are dropped after a day."

      - alert: BerthNoticesDropped
        # The count is the cluster's, and passes from one leader's series to the next.
        expr: increase(max by (job, hook) (berth_notices_dropped_total)[1h:1m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Hook {{ $labels.hook }} has dropped notices
          description: "`berth hooks` shows its last failure."
