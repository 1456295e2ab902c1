<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.verbsim</groupId>
    <artifactId>verbsim</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>node-agent</artifactId>
  <description>One host with one emulated device</description>

  <properties>
    <!-- Most modules wait for this one, so its tests can have both cores. -->
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>runtime</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>wire</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
