<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="SumTest" time="0.061" tests="6" errors="0" skipped="1" failures="3">
  <properties>
  </properties>
  <testcase name="bad" classname="SumTest" time="0.004">
    <failure message="&amp;#27;[31mred" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: &amp#27;[31mred
	at SumTest.bad(SumTest.java:4)
]]></failure>
    <rerunFailure message="&amp;#27;[31mred" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: &amp#27;[31mred
	at SumTest.bad(SumTest.java:4)
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="good" classname="SumTest" time="0"/>
  <testcase name="later" classname="SumTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="lucky" classname="SumTest" time="0">
    <flakyFailure message="expected:&lt;1&gt; but was:&lt;0&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: expected:<1> but was:<0>
	at SumTest.lucky(SumTest.java:6)
]]></stackTrace>
    </flakyFailure>
  </testcase>
</testsuite>