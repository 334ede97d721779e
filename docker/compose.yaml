# The gateway and the six services on one machine:
#
#   docker compose -f docker/compose.yaml up --build
#
# As with `contactfold serve all`, only this machine can call it, and needs no token.
name: contactfold

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile

x-worker: &worker
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 35s
  tmpfs: [/tmp, "/var/lib/contactfold:uid=10001,gid=10001"]
  networks: [workers]

services:
  gateway:
    <<: *worker
    build: { <<: *build, args: { SERVICE: gateway } }
    command: >-
      serve gateway --listen 0.0.0.0:50051 --insecure
      --alignment alignment:50051 --coevolution coevolution:50051
      --decoys decoys:50051 --featurization featurization:50051
      --classification classification:50051 --refinement refinement:50051
    environment: { CONTACTFOLD_INSECURE: "1" }
    ports: ["127.0.0.1:50051:50051"]
    networks: [workers, default]
    tmpfs: [/tmp]
    volumes: ["jobs:/var/lib/contactfold"]
  alignment:
    <<: *worker
    build: { <<: *build, args: { SERVICE: alignment } }
    # To offer a database, add --database NAME=/databases/FILE.
    command: serve alignment --listen 0.0.0.0:50051 --insecure
    volumes: ["${CONTACTFOLD_DATABASES:-databases}:/databases:ro"]
  coevolution:
    <<: *worker
    build: { <<: *build, args: { SERVICE: coevolution } }
    command: serve coevolution --listen 0.0.0.0:50051 --insecure
  decoys:
    <<: *worker
    build: { <<: *build, args: { SERVICE: decoys } }
    command: serve decoys --listen 0.0.0.0:50051 --insecure
  featurization:
    <<: *worker
    build: { <<: *build, args: { SERVICE: featurization } }
    command: serve featurization --listen 0.0.0.0:50051 --insecure
  classification:
    <<: *worker
    build: { <<: *build, args: { SERVICE: classification } }
    command: serve classification --listen 0.0.0.0:50051 --insecure
    networks: [workers, default] # It downloads ESM-2, once.
    tmpfs: [/tmp]
    volumes: ["models:/var/lib/contactfold"]
  refinement:
    <<: *worker
    build: { <<: *build, args: { SERVICE: refinement } }
    command: serve refinement --listen 0.0.0.0:50051 --insecure

networks:
  workers: { internal: true }
  default:

volumes:
  jobs:
  models:
  databases:
