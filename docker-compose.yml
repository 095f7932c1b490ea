# The lab: docker compose up --build --wait. See docs/first-run/lab.md.
name: federator-lab

x-checks: &checks {interval: 5s, timeout: 5s, retries: 12, start_period: 30s}

services:
  fleet:
    build: .
    hostname: fleet # the simulator writes its own host name into the target lists
    command:
      - simulate
      - --dir=/data
      - --listen=:9500
      - --control=:9499
      - --push-to=http://federator:9470
      - --tokens # made in /data/tokens at the first start
      - --push-speed=4
      - --churn=5m
      - --throttling
    ports: ['127.0.0.1:9499:9499']
    volumes: ['fleet:/data']
    healthcheck:
      <<: *checks
      test: [CMD, python3, -c, "import socket; socket.create_connection(('127.0.0.1', 9499))"]

  federator:
    build: .
    command:
      - run
      - --config=/etc/federator/lab.yml
      - --web-config=/etc/federator/lab-web.yml
      - --listen=:9470
      - --data-dir=/data
    ports: ['127.0.0.1:9470:9470']
    volumes:
      - ./deploy/federator/lab.yml:/etc/federator/lab.yml:ro
      - ./deploy/federator/lab-web.yml:/etc/federator/lab-web.yml:ro
      - fleet:/fleet:ro
      - federator:/data
    healthcheck: *checks # with the image's own test
    depends_on:
      fleet: {condition: service_healthy}

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=:9093
      - --web.external-url=http://127.0.0.1:9093
      - --cluster.listen-address=
    ports: ['127.0.0.1:9093:9093']
    volumes:
      - ./deploy/alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:9093/-/ready']

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=2d
      - --web.listen-address=:9090
      - --web.external-url=http://127.0.0.1:9090
    group_add: ['9470'] # the simulator's group, which may read Prometheus's token and no other
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - federator:/federator:ro
      - fleet:/fleet:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:9090/-/ready']
    depends_on:
      alertmanager: {condition: service_healthy}
      federator: {condition: service_healthy}

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: 'false'
      GF_ANALYTICS_CHECK_FOR_UPDATES: 'false'
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_AUTH_ANONYMOUS_ENABLED: 'true' # as a viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/fleet.json
    ports: ['127.0.0.1:3000:3000']
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:3000/api/health']
    depends_on:
      prometheus: {condition: service_healthy}

volumes:
  alertmanager:
  federator:
  fleet:
  prometheus:
