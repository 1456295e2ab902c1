# yaml-language-server: $schema=../../schema/fabric.schema.json
# Two sites, joined by a link that is slower, longer and narrower than their own.
version: 1
defaults:
  rate: 25Gbps
  latency: 1us
switches: [east, west]
hosts:
  - client
  - {name: cache, device: hns}
  - {name: storage, device: cxgb3, description: Backup target}
links:
  - [client, east]
  - [cache, east]
  - [storage, west]
  - name: wan
    between: [east, west]
    rate: 1Gbps
    latency: 2ms
    mtu: 1024 # a QP that crosses it needs a path MTU of 1024 or less
