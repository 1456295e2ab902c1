FROM maven:3.9.11-eclipse-temurin-17 AS build
# Without a C compiler Maven would leave the library of verbsim exec out of the jar.
RUN apt-get update \
 && apt-get install -y --no-install-recommends gcc libc6-dev \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn -B --no-transfer-progress -Dquick -DjarOnly -Dmaven.test.skip -pl cli -am package \
 && jar --list --file cli/target/verbsim.jar | grep libverbsim-

FROM eclipse-temurin:17.0.16_8-jre-noble
LABEL org.opencontainers.image.title="verbsim" \
      org.opencontainers.image.description="A networked RDMA fabric simulator"
COPY --chmod=755 docker/verbsim /opt/verbsim/bin/verbsim
COPY --chmod=755 docker/verbsim-ready /opt/verbsim/bin/verbsim-ready
COPY --chmod=644 docker/dns.properties /opt/verbsim/dns.properties
COPY --chmod=644 cli/src/main/dist/lib/jvm.sh /opt/verbsim/jvm.sh
COPY --from=build /src/cli/target/verbsim.jar /opt/verbsim/verbsim.jar
ENV PATH=/opt/verbsim/bin:$PATH
# A number, since Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
# The fabric's gRPC, link and HTTP ports, then an agent's gRPC and HTTP ports.
EXPOSE 7470 7471 7472 7480 7482
ENTRYPOINT ["verbsim"]
CMD ["--help"]
