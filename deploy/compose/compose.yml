# A whole cluster on one machine, with its monitoring. docs/install.md says how to make the secrets in .env.
name: berth

# `docker build -t berth .` makes this image.
x-berth: &berth
  image: berth
  pull_policy: never

x-server: &server
  <<: *berth
  user: berth
  restart: unless-stopped
  depends_on: [redis]
  networks: [default, store]
  environment:
    BERTH_ADMIN_TOKEN: ${BERTH_ADMIN_TOKEN:?put a secret of 16 characters or more in .env}
    BERTH_REDIS: redis://default:${REDIS_PASSWORD:?put a secret of letters and digits in .env}@redis:6379

services:
  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [--appendonly, "yes", --appendfsync, always, --maxmemory, 1gb, --requirepass, "${REDIS_PASSWORD:?}"]
    networks: [store]
    volumes: [redis:/data]

  server-1:
    <<: *server
    ports: [127.0.0.1:7878:7878]

  server-2:
    <<: *server
    ports: [127.0.0.1:7879:7878]

  # Makes the agents' token once, in a file that only root can read.
  node-token:
    <<: *berth
    entrypoint: [sh, -c, "umask 077; [ -s node.token ] || berth token create 'node-*' --role node > node.token"]
    environment:
      BERTH_SERVER: http://server-1:7878
      BERTH_TOKEN: ${BERTH_ADMIN_TOKEN:?}
    healthcheck: {disable: true}
    volumes: [node-token:/var/lib/berth]
    depends_on:
      server-1: {condition: service_healthy}

  # The agent is root, so that it can run tasks under the image's account `task`, and keeps only the rights for that.
  node-1: &node
    <<: *berth
    restart: unless-stopped
    command: [agent, --resources, "cpu=2,memory=2Gi"]
    hostname: node-1
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
    security_opt: ["no-new-privileges:true"]
    environment:
      BERTH_SERVER: http://server-1:7878,http://server-2:7878
      BERTH_TOKEN_FILE: /run/secrets/berth/node.token
    healthcheck: {disable: true}
    volumes: [node-1:/var/lib/berth, "node-token:/run/secrets/berth:ro"]
    depends_on:
      node-token: {condition: service_completed_successfully}

  node-2:
    <<: *node
    hostname: node-2
    volumes: [node-2:/var/lib/berth, "node-token:/run/secrets/berth:ro"]

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    ports: [127.0.0.1:9090:9090]
    volumes: ["../prometheus:/etc/prometheus:ro", prometheus:/prometheus]

  grafana:
    image: grafana/grafana:11.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put a secret in .env}
    ports: [127.0.0.1:3000:3000]
    volumes:
      - ../grafana/datasources.yml:/etc/grafana/provisioning/datasources/berth.yml:ro
      - ../grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/berth.yml:ro
      - ../grafana/berth.json:/etc/grafana/dashboards/berth.json:ro
      - grafana:/var/lib/grafana

networks:
  store: {internal: true}

volumes:
  redis:
  node-token:
  node-1:
  node-2:
  prometheus:
  grafana:
