<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.verbsim</groupId>
    <artifactId>verbsim</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>cli</artifactId>
  <description>The verbsim executable</description>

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
      <artifactId>testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
