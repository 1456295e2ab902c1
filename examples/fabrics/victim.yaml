# Three senders fill the link of 'hot'. PFC then pauses the trunk, and with it the traffic from 'victim' to 'idle'.
# The links are slow enough for a laptop to fill them with real programs.
version: 1
defaults: {rate: 100Mbps, latency: 5us, flow_control: pfc, switch_buffer: 1MiB}
switches: [left, right]
hosts: [hot, idle, victim, far, near-1, near-2]
links:
  - [victim, left]
  - [far, left]
  - {name: trunk, between: [left, right]}
  - [hot, right]
  - [idle, right]
  - [near-1, right]
  - [near-2, right]
