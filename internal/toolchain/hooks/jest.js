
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
    // Only jest-circus tells of a focus. With another test runner, the source has to.
    const hasSkips = result.numPendingTests > 0;
    const { focusHidesTests = hasSkips && findFocus([file.path]) !== '' } = result;
    if (focusHidesTests) noteFocus(file.path);
    if (result.snapshot && result.snapshot.added + result.snapshot.updated > 0) note('snapshot', { place: file.path });
    if (result.testExecError) {
      const trace = result.testExecError.message ? traceOf(result.testExecError) : result.failureMessage;
      jestSession.note('broken', Object.assign({ suite: file.path }, failure(trace, file.path)));
    }
    jestSession.note('stop', { suite: file.path });
  }

  note(file, test, again) {
    const fields = { suite: file.path, name: test.fullName, again, status: 'skipped' };
    if (typeof test.duration === 'number') fields.seconds = test.duration / 1000;
    if (test.status === 'passed' && !test.failing) fields.status = 'passed';
    if (test.status === 'passed' && test.failing) fields.message = EXPECTED_FAILURE;
    if (test.status === 'todo') fields.message = 'todo';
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
  const { seed } = settings();
  if (seed) Object.assign(globalConfig, { randomize: true, seed: Number(seed) });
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

// A test of jest-circus, and the blocks around it, outermost first.
function circusPath(test) {
  return test.parent ? circusPath(test.parent).concat(test) : [];
}

// jest-circus runs one file, perhaps in a worker. This adds what its results lack: whether a focus hid a test and,
// before jest 30, which tests are expected to fail.
function withCircusDetails(runFile) {
  return async (globalConfig, config, environment, runtime, file, send) => {
    const failing = new Set();
    let focusHidesTests = false;
    const { handleTestEvent } = environment;
    environment.handleTestEvent = (event, state) => {
      if (event.name === 'test_start' && event.test.failing) {
        failing.add(circusPath(event.test).map((part) => part.name).join(' '));
      }
      if (event.name === 'test_skip' && state.hasFocusedTests && !event.test.mode) {
        focusHidesTests = focusHidesTests || circusPath(event.test).every((part) => part.mode !== 'skip');
      }
      return handleTestEvent && handleTestEvent.call(environment, event, state);
    };
    const markFailing = (test) => {
      if (test.failing === undefined && failing.has(test.fullName)) test.failing = true;
    };
    const sendMarked = (event, args) => {
      if (event === 'test-case-result') markFailing(args[1]);
      return send(event, args);
    };
    const result = await runFile(globalConfig, config, environment, runtime, file, send && sendMarked);
    result.testResults.forEach(markFailing);
    return Object.assign(result, { focusHidesTests });
  };
}

adapters.push((request, loaded) => {
  if (!/\/jest-circus\/(build\/)?runner\.js$/.test(request)) return loaded;
  return withCircusDetails(loaded.default || loaded);
});
