ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages run deb
COPY . .
RUN make deb

FROM $BASE
# `berth` is the server's account, and comes before the package to have the number that the Kubernetes manifests name.
# `task` runs the tasks. It cannot enter /run/secrets, so a file that is mounted there is safe whatever its own mode.
RUN --mount=type=bind,from=build,source=/src/build,target=/build \
    groupadd --gid 7878 berth \
    && useradd --uid 7878 --gid berth --home-dir /var/lib/berth --no-log-init berth \
    && groupadd --gid 7879 task \
    && useradd --uid 7879 --gid task --create-home --no-log-init task \
    && install -d -o berth -g berth /var/lib/berth \
    && install -d -g berth -m 750 /run/secrets \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        /build/berth_*.deb redis-server ca-certificates curl tini \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
COPY --chmod=755 deploy/image/entrypoint /usr/local/bin/

# The token file lets `docker exec NAME berth ...` act as the admin of a server that made its own token.
ENV BERTH_LISTEN=0.0.0.0:7878 \
    BERTH_DATA_DIR=/var/lib/berth \
    BERTH_TOKEN_FILE=/var/lib/berth/admin-token \
    BERTH_RUN_AS=task
WORKDIR /var/lib/berth
VOLUME /var/lib/berth
EXPOSE 7878

# A certificate would not name 127.0.0.1, and the probe sends no secret. An agent has no port: turn this off for it.
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m \
    CMD curl -fsSk --noproxy '*' "http${BERTH_TLS_CERT:+s}://127.0.0.1:${BERTH_LISTEN##*:}/readyz" || exit 1

# It starts as root, which only an agent keeps.
ENTRYPOINT ["/usr/local/bin/entrypoint"]
CMD ["server"]
