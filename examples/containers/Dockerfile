# Any image with your program and rdma-core will do. It needs no JVM, and glibc 2.34 or newer.
FROM debian:12.12-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends rdmacm-utils ibverbs-providers \
 && rm -rf /var/lib/apt/lists/*
