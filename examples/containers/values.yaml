# rping between two pods. Build and push the Dockerfile beside this file, name it below, and then:
#   helm install lab helm/verbsim --values examples/containers/values.yaml
#   kubectl logs lab-verbsim-client-0 --container rping
groups:
  mlx4: null
  hns: null
  cxgb3: null
  server:
    device: mlx4
    replicas: 1
    programs:
      - {name: rping, image: "rping:1", command: [rping, -s, -P]}
  client:
    device: mlx4
    replicas: 1
    programs:
      - name: rping
        image: "rping:1"
        command: [sh, -c, "while :; do rping -c -a server-0 -C 10 -V -v; sleep 5; done"]
