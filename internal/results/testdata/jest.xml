<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="0.343">
  <testsuite name="sums" errors="0" failures="1" skipped="1" timestamp="2026-12-25T21:13:42" time="0.313" tests="4">
    <testcase classname="sums good" name="sums good" time="0.001">
    </testcase>
    <testcase classname="sums bad" name="sums bad" time="0.001">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1
    at Object.toBe (/src/a.test.js:3:31)
    at Promise.then.completed (/src/node_modules/jest-circus/build/utils.js:298:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/src/node_modules/jest-circus/build/utils.js:231:10)
    at _callCircusTest (/src/node_modules/jest-circus/build/run.js:316:40)
    at _runTest (/src/node_modules/jest-circus/build/run.js:252:3)
    at _runTestsForDescribeBlock (/src/node_modules/jest-circus/build/run.js:148:7)
    at _runTestsForDescribeBlock (/src/node_modules/jest-circus/build/run.js:121:9)
    at run (/src/node_modules/jest-circus/build/run.js:71:3)
    at runAndTransformResultsToJestFormat (/src/node_modules/jest-circus/build/legacy-code-todo-rewrite/jestAdapterInit.js:122:21)
    at jestAdapter (/src/node_modules/jest-circus/build/legacy-code-todo-rewrite/jestAdapter.js:79:19)
    at runTestInternal (/src/node_modules/jest-runner/build/runTest.js:367:16)
    at runTest (/src/node_modules/jest-runner/build/runTest.js:444:34)</failure>
    </testcase>
    <testcase classname="sums later" name="sums later" time="0">
      <skipped/>
    </testcase>
    <testcase classname="retried second time lucky" name="retried second time lucky" time="0">
    </testcase>
  </testsuite>
</testsuites>