# For `promtool test rules`. Series have a sample a minute.
rule_files:
  - ../../../deploy/prometheus/alerts.yml

tests:
  - name: a failover is no alert, and a cluster without a leader is one whatever other clusters do
    interval: 1m
    input_series:
      - {series: 'berth_leader{job="lab", instance="a"}', values: 1 1 0 0 0 0 0}
      - {series: 'berth_leader{job="lab", instance="b"}', values: 0 0 0 1 1 0 0}
      - {series: 'berth_leader{job="other", instance="c"}', values: 1x6}
    alert_rule_test:
      - {alertname: BerthNoLeader, eval_time: 2m}
      - {alertname: BerthNoLeader, eval_time: 3m}
      - alertname: BerthNoLeader
        eval_time: 6m
        exp_alerts: &no_leader
          - exp_labels: {job: lab, severity: critical}
            exp_annotations:
              summary: No replica of lab leads
              description: Running tasks go on, but none is accepted or placed. Check the replicas and Redis.

  - name: a cluster whose replicas are all down has no leader, and other programs that are down do not count
    interval: 1m
    input_series:
      - {series: 'up{job="lab", instance="a"}', values: 1 0x30}
      - {series: 'up{job="lab", instance="b"}', values: 1x4 0x26}
      - {series: 'up{job="printer", instance="p"}', values: 0x31}
      - {series: 'berth_build_info{job="lab", instance="b"}', values: 1x4 stale}
      - {series: 'berth_leader{job="lab", instance="b"}', values: 1x4 stale}
    alert_rule_test:
      - {alertname: BerthNoLeader, eval_time: 4m}
      - {alertname: BerthNoLeader, eval_time: 30m, exp_alerts: *no_leader}

  - name: only a replica that stays without Redis is named
    interval: 1m
    input_series:
      - {series: 'berth_ready{job="lab", instance="a"}', values: 1 0 1 1}
      - {series: 'berth_ready{job="lab", instance="b"}', values: 1 1 0 0}
    alert_rule_test:
      - {alertname: BerthRedisUnreachable, eval_time: 2m}
      - alertname: BerthRedisUnreachable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: lab, instance: b, severity: warning}
            exp_annotations:
              summary: Replica b cannot reach or use Redis
              description: Its /readyz and its log name the cause.

  - name: lost nodes are counted across a failover
    interval: 1m
    input_series:
      - {series: 'berth_nodes{job="lab", instance="a", state="ready"}', values: 9x3 stale}
      - {series: 'berth_nodes{job="lab", instance="a", state="lost"}', values: 0 2 2 2 stale}
      - {series: 'berth_nodes{job="lab", instance="b", state="lost"}', values: _ _ _ _ 2 2 2 0}
    alert_rule_test:
      - {alertname: BerthNodesLost, eval_time: 5m}
      - alertname: BerthNodesLost
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: lab, severity: warning}
            exp_annotations:
              summary: "Nodes of lab are lost: 2"
              description: "`berth nodes` lists them. Start their agents again, or remove them with `berth node delete`."
      - {alertname: BerthNodesLost, eval_time: 7m}

  - name: a queue is starved if it waits below its guarantee, and not if it is idle or has all of one resource
    interval: 1m
    input_series:
      - {series: 'berth_queue_min{job="lab", queue="starved", resource="gpu"}', values: 8x20}
      - {series: 'berth_queue_used{job="lab", queue="starved", resource="gpu"}', values: 2x20}
      - {series: 'berth_queue_demand{job="lab", queue="starved", resource="gpu"}', values: 6x20}
      - {series: 'berth_queue_min{job="lab", queue="idle", resource="gpu"}', values: 8x20}
      - {series: 'berth_queue_used{job="lab", queue="idle", resource="gpu"}', values: 2x20}
      - {series: 'berth_queue_demand{job="lab", queue="idle", resource="gpu"}', values: 2x20}
      - {series: 'berth_queue_min{job="lab", queue="full", resource="gpu"}', values: 8x20}
      - {series: 'berth_queue_used{job="lab", queue="full", resource="gpu"}', values: 8x20}
      - {series: 'berth_queue_demand{job="lab", queue="full", resource="gpu"}', values: 20x20}
      - {series: 'berth_queue_min{job="lab", queue="full", resource="cpu"}', values: 64x20}
      - {series: 'berth_queue_used{job="lab", queue="full", resource="cpu"}', values: 8x20}
      - {series: 'berth_queue_demand{job="lab", queue="full", resource="cpu"}', values: 20x20}
    alert_rule_test:
      - {alertname: BerthQueueStarved, eval_time: 14m}
      - alertname: BerthQueueStarved
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: lab, queue: starved, resource: gpu, severity: warning}
            exp_annotations:
              summary: Queue starved waits below its guarantee of gpu
              description: "`berth why JOB` gives the cause for each of its waiting jobs."

  - name: a hook is stuck once its oldest notice has waited long, and drops count across a change of leader
    interval: 1m
    input_series:
      - {series: 'berth_notices_oldest_seconds{job="lab", hook="chat"}', values: 0+60x40}
      - {series: 'berth_notices_dropped_total{job="lab", instance="a", hook="mail"}', values: 3x10 stale}
      - {series: 'berth_notices_dropped_total{job="lab", instance="b", hook="mail"}', values: _x10 3x9 4x20}
    alert_rule_test:
      - {alertname: BerthNoticesStuck, eval_time: 35m}
      - alertname: BerthNoticesStuck
        eval_time: 36m
        exp_alerts:
          - exp_labels: {job: lab, hook: chat, severity: warning}
            exp_annotations:
              summary: Notices wait for hook chat
              description: "`berth hooks` shows its last failure. They are dropped after a day."
      - {alertname: BerthNoticesDropped, eval_time: 18m}
      - alertname: BerthNoticesDropped
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: lab, hook: mail, severity: warning}
            exp_annotations:
              summary: Hook mail has dropped notices
              description: "`berth hooks` shows its last failure."
