<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.verbsim</groupId>
    <artifactId>verbsim</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>testkit</artifactId>
  <description>A cluster inside one JVM, in real or virtual time</description>

  <properties>
    <internal>false</internal>
    <!-- Every module that is left waits for this one, so its tests can have both cores. -->
    <forkCount>2</forkCount>
  </properties>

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
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>local-cluster</artifactId>
    </dependency>
    <!-- Only the extension needs JUnit, and whoever uses that has it. -->
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
