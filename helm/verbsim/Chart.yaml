apiVersion: v2
name: verbsim
description: A networked RDMA fabric simulator
type: application
version: 0.2.0
appVersion: 0.2.0
# An agent takes its node's number from the pod-index label, which came with 1.28.
kubeVersion: ">=1.28.0-0"
keywords: [rdma, roce, infiniband, iwarp, simulator]
