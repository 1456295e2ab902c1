<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.verbsim</groupId>
    <artifactId>verbsim</artifactId>
    <version>0.2.0</version>
  </parent>

  <!-- A module of their own keeps Jazzer's agent out of the JVMs of all other tests. -->
  <artifactId>fuzz</artifactId>
  <description>Jazzer targets for all that reads untrusted bytes</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <fuzz.duration>3m</fuzz.duration>
    <!-- A replay needs no instrumentation, and is over before the optimizing compiler would pay. -->
    <fuzz.hooks>false</fuzz.hooks>
    <fuzz.jvm>-XX:TieredStopAtLevel=1</fuzz.jvm>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.verbsim</groupId>
      <artifactId>cli</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer-junit</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED -Djdk.attach.allowAttachSelf -XX:+EnableDynamicAgentLoading -Xshare:off ${fuzz.jvm}</argLine>
          <systemPropertyVariables>
            <jazzer.hooks>${fuzz.hooks}</jazzer.hooks>
            <jazzer.instrument>io.verbsim.wire.**,io.verbsim.runtime.**,io.verbsim.agent.**,io.verbsim.fabric.**,io.verbsim.cli.flows.**,org.yaml.snakeyaml.**</jazzer.instrument>
            <jazzer.max_duration>${fuzz.duration}</jazzer.max_duration>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>search</id>
      <activation>
        <property>
          <name>env.JAZZER_FUZZ</name>
        </property>
      </activation>
      <properties>
        <fuzz.hooks>true</fuzz.hooks>
        <fuzz.jvm/>
      </properties>
    </profile>
  </profiles>
</project>
