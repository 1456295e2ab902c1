# rping between two containers, each beside the agent of its node. From this folder:
#   docker compose up --build --exit-code-from client
name: verbsim-rping

x-verbsim: &verbsim
  image: verbsim:0.2.0
  pull_policy: never
  environment:
    VERBSIM_TOKEN: verbsim-local-token
    VERBSIM_BIND: 0.0.0.0
    VERBSIM_FABRIC: fabric:7470

# A program has its agent's user, network and processes. It waits for the variables that the agent writes.
x-program: &program
  build: .
  user: "10001:10001"
  entrypoint: [sh, -c, 'until [ -f /verbsim/env ]; do sleep 0.1; done; . /verbsim/env; exec "$$@"', sh]

x-shared: &shared
  driver_opts: {type: tmpfs, device: tmpfs, o: "uid=10001,exec,size=16m"}

services:
  fabric:
    <<: *verbsim
    build: ../..
    command: [fabric]

  node-a:
    <<: *verbsim
    depends_on: [fabric]
    command: [agent, --name, node-a, --share, /verbsim]
    volumes: ["node-a:/verbsim"]

  node-b:
    <<: *verbsim
    depends_on: [fabric]
    command: [agent, --name, node-b, --share, /verbsim]
    volumes: ["node-b:/verbsim"]

  server:
    <<: *program
    network_mode: service:node-a
    pid: service:node-a
    volumes: ["node-a:/verbsim:ro"]
    command: [rping, -s, -P]

  # The server may not listen yet.
  client:
    <<: *program
    network_mode: service:node-b
    pid: service:node-b
    volumes: ["node-b:/verbsim:ro"]
    command: [sh, -c, "for try in $$(seq 60); do rping -c -a node-a -C 10 -V -v && exit; sleep 1; done; exit 1"]

volumes:
  node-a: *shared
  node-b: *shared
