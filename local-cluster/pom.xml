<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.verbsim</groupId>
    <artifactId>verbsim</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>local-cluster</artifactId>
  <description>A fabric and its agents in one JVM, for the command line and the test kit</description>

  <dependencies>
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>client-sdk</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>fabric-server</artifactId>
    </dependency>
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>node-agent</artifactId>
    </dependency>
  </dependencies>
</project>
