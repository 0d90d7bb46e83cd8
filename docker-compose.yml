# docker compose up          the dashboard and the demo, on loopback
# docker compose up gpu      a GPU server, on the network
# docker compose up --attach-dependencies cluster   two replicas behind nginx, on the network
name: kinact

x-server: &server
  build: {context: ., dockerfile: docker/Dockerfile, target: cpu}
  environment: &environment
    KINACT_TOKEN: ${KINACT_TOKEN:-}
    KINACT_ALLOW_ORIGIN: ${KINACT_ALLOW_ORIGIN:-}
  volumes:
    - type: bind
      source: ${KINACT_MODELS:-./my_models}
      target: /models
      read_only: true
      bind: {create_host_path: true} # a missing folder is made, empty and readable by all
    - home:/home/kinact # the token, and the compiled kernels
  tmpfs: ["/tmp:size=${KINACT_TMP_SIZE:-4g},mode=1777"] # uploads stay in memory, up to this size
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  init: true
  restart: unless-stopped

x-replica: &replica
  <<: *server
  profiles: [cluster]
  environment:
    <<: *environment
    KINACT_REDIS: redis://redis:6379
  depends_on: [redis]

services:
  demo:
    <<: *server
    # Inside the container the browser seems to be elsewhere, but the port is on loopback alone.
    command: [demo, --no-browser, --camera, unencrypted]
    ports: ["127.0.0.1:8000:8000"]

  gpu:
    <<: *server
    profiles: [gpu]
    build: {context: ., dockerfile: docker/Dockerfile, target: cuda}
    ports: ["8000:8000"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  cluster:
    image: nginxinc/nginx-unprivileged:stable-alpine
    profiles: [cluster]
    volumes: [./docker/nginx.conf:/etc/nginx/nginx.conf:ro]
    ports: ["8000:8000"]
    depends_on: [replica1, replica2]
    restart: unless-stopped

  replica1: *replica
  replica2: *replica

  redis:
    image: redis:7-alpine
    profiles: [cluster]
    command: [redis-server, --save, "", --appendonly, "no"]
    restart: unless-stopped

volumes:
  home:
