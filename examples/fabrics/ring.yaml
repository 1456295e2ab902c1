# Five switches in a ring. If each host writes to the next but one, their pauses wait for each other for ever.
version: 1
defaults: {rate: 100Gbps, latency: 1us, flow_control: pfc, switch_buffer: 1MiB}
switches: [s1, s2, s3, s4, s5]
hosts: [a, b, c, d, e]
links: [[a, s1], [b, s2], [c, s3], [d, s4], [e, s5], [s1, s2], [s2, s3], [s3, s4], [s4, s5], [s5, s1]]
