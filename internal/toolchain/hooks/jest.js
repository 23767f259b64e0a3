
// jest: this file is added to the reporters of whatever configuration jest reads.

let jestSession;

class JestReporter {
  constructor() {
    this.reported = new Map(); // for each file that is running: its tests' names, and which of them failed
  }

  onTestStart(file) {
    this.reported.set(file.path, { counts: new Map(), failed: new Set() });
    jestSession.note('start', { suite: file.path });
  }

  onTestCaseStart(file, test) {
    if (test.mode !== 'skip' && test.mode !== 'todo') {
      jestSession.note('start', { suite: file.path, name: test.fullName });
    }
  }

  onTestCaseResult(file, test) {
    const reported = this.reported.get(file.path);
    if (!reported) return; // it came after the file's own result, which had it too
    const again = test.invocations > 1;
    if (!again) reported.counts.set(test.fullName, (reported.counts.get(test.fullName) || 0) + 1);
    if (test.status === 'failed') reported.failed.add(test.fullName);
    this.note(file, test, again);
  }

  onTestResult(file, result) {
    const reported = this.reported.get(file.path) || { counts: new Map(), failed: new Set() };
    this.reported.delete(file.path);
    for (const test of result.testResults) {
      const count = reported.counts.get(test.fullName) || 0;
      reported.counts.set(test.fullName, count - 1);
      const unseenFailure = !reported.failed.has(test.fullName);
      const retried = test.invocations > 1 && unseenFailure;
      if (retried) this.note(file, { fullName: test.fullName, status: 'failed' }, count > 0);
      if (count <= 0 || (test.status === 'failed' && unseenFailure)) this.note(file, test, retried);
    }
    if (result.testExecError) {
      const trace = result.testExecError.message ? traceOf(result.testExecError) : result.failureMessage;
      jestSession.note('broken', Object.assign({ suite: file.path }, failure(trace, file.path)));
    }
    jestSession.note('stop', { suite: file.path });
  }

  note(file, test, again) {
    const fields = { suite: file.path, name: test.fullName, again, status: 'skipped' };
    if (typeof test.duration === 'number') fields.seconds = test.duration / 1000;
    if (test.status === 'passed') fields.status = 'passed';
    if (test.status === 'failed') Object.assign(fields, failure((test.failureMessages || []).join('\n'), file.path));
    jestSession.note('result', fields);
  }

  onRunComplete() {
    jestSession.end();
  }

  getLastError() {}
}

module.exports = JestReporter;

function withJestReporter(configs, argv) {
  const global = configs.globalConfig;
  if (startedByATest() || global.listTests || argv.showConfig || argv.clearCache) return configs;
  jestSession = new Session('jest');
  const globalConfig = Object.assign({}, global, {
    reporters: (global.reporters || [['default', {}]]).concat([[__filename, {}]]),
    testNamePattern: chosenPattern('jest') || global.testNamePattern,
  });
  return Object.assign({}, configs, { globalConfig: Object.freeze(globalConfig) });
}

adapters.push((request, loaded) => {
  if (request !== 'jest-config' || typeof loaded.readConfigs !== 'function') return loaded;
  const readConfigs = (argv, ...rest) => {
    const configs = loaded.readConfigs(argv, ...rest);
    return configs.then ? configs.then((read) => withJestReporter(read, argv)) : withJestReporter(configs, argv);
  };
  return Object.create(loaded, { readConfigs: { value: readConfigs, enumerable: true } });
});
