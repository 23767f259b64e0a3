
// node --test: it runs each file in a process of its own, which sends its events to the parent through a
// serializer. They are copied there, because a reporter cannot be added to those that the user named.

function nodeErrorTrace(details) {
  let error = details.error;
  try {
    // An error is sent as one byte for its kind, and then its properties.
    while (error instanceof Uint8Array) {
      const { properties } = require('v8').deserialize(error.subarray(1));
      const valueOf = (name) => properties[name] && properties[name].value;
      const cause = valueOf('cause');
      const wrapsAnError = cause instanceof Uint8Array && cause[0] === 0;
      error = wrapsAnError ? cause : { message: valueOf('message'), stack: valueOf('stack') };
    }
  } catch (unknownForm) {
    return 'see the output';
  }
  return traceOf(error);
}

// Why a test's result does not count, or undefined if it does. A mark is true, or else its reason.
function nodeSkipReason(type, data) {
  const reasonOf = (mark, otherwise) => (typeof mark === 'string' && mark) || otherwise;
  if (data.skip !== undefined) return reasonOf(data.skip, '');
  if (data.todo !== undefined) return reasonOf(data.todo, 'todo');
  if (type === 'test:fail') return undefined;
  if (data.expectFailure) return EXPECTED_FAILURE;
  if (data.details && data.details.passed_on_attempt !== undefined) return 'passed in an earlier run';
  return undefined;
}

function followNodeTests(file) {
  const session = new Session('node', { marked: false });
  writeSync(1, '# fornax-acquire-exec: node\n'); // it is seen only where the tests' own output is
  const reporting = []; // the names of the tests around the one that is being reported
  const running = [];
  const allSkipped = []; // at each depth: undefined with no subtest so far, else whether each was skipped
  let planned = false;
  let failed = false;
  let drained = false; // it ran out of work, and was not told to exit
  let crash;

  const finish = (type, data) => {
    const { nesting, details = {} } = data;
    const name = reporting.slice(0, nesting).concat(data.name).join(' ');
    const idle = type === 'test:pass' && allSkipped[nesting + 1] === true;
    const reason = nodeSkipReason(type, data);
    const skipped = reason !== undefined || idle;
    allSkipped.length = nesting + 1;
    allSkipped[nesting] = allSkipped[nesting] !== false && skipped;
    const fields = { suite: file, name, selector: data.name, status: skipped ? 'skipped' : 'passed' };
    fields.message = reason;
    fields.seconds = details.duration_ms / 1000;
    if (type === 'test:fail' && !skipped) {
      failed = true;
      Object.assign(fields, failure(nodeErrorTrace(details), file));
      fields.place = fields.place || (data.line ? file + ':' + data.line : '');
    }
    const ownFailure = fields.status === 'failed' && !/\b\d+ subtests? failed/.test(fields.message);
    session.note(details.type !== 'suite' || ownFailure ? 'result' : 'stop', fields);
  };

  const copy = ({ type, data }) => {
    if (type === 'test:dequeue') {
      running.splice(data.nesting, Infinity, data.name);
      session.note('start', { suite: file, name: running.join(' ') });
    }
    if (type === 'test:start') reporting.splice(data.nesting, Infinity, data.name);
    if (type === 'test:pass' || type === 'test:fail') finish(type, data);
    if (type === 'test:plan' && data.nesting === 0) planned = true;
  };

  const { prototype } = require('v8').DefaultSerializer;
  const { writeValue } = prototype;
  prototype.writeValue = function (value) {
    if (value && typeof value.type === 'string' && value.type.startsWith('test:') && value.data) copy(value);
    return writeValue.apply(this, arguments);
  };

  session.note('start', { suite: file });
  process.on('uncaughtExceptionMonitor', (error) => {
    crash = crash || error;
  });
  process.on('exit', (code) => {
    const usesTheRunner = process.moduleLoadList.includes('NativeModule test');
    if (code !== 0 && !failed) {
      const trace = crash ? traceOf(crash) : 'the file exited with code ' + code;
      session.note(crash ? 'broken' : 'result', Object.assign({ suite: file, whole: true }, failure(trace, file)));
    } else if (!usesTheRunner) {
      session.note('result', { suite: file, status: 'passed' }); // node takes a plain script as one test
    }
    if (planned || !usesTheRunner || (running.length === 0 && drained)) session.end();
  });
  process.on('beforeExit', () => {
    drained = true;
  });
}

// A focus counts with --test-only and, since node 22, wherever a file has no parent process to report to.
function nodeMayHonourFocus() {
  const flags = process.execArgv.join(' ') + ' ' + process.env.NODE_OPTIONS;
  if (/--test-only|-test-isolation[= ]none/.test(flags)) return true;
  if (process.env.NODE_TEST_CONTEXT || process.execArgv.includes('--test')) return false;
  try {
    return readFileSync(process.argv[1], 'utf8').includes('node:test');
  } catch (noScript) {
    return false;
  }
}

// Tests that a focus hides are in no event, but each is an asynchronous resource.
function watchNodeFocus() {
  const tests = [];
  const init = (id, type, trigger, resource) => {
    if (type === 'Test') tests.push(resource);
  };
  require('async_hooks').createHook({ init }).enable();
  process.on('exit', () => {
    const isHidden = (test) => (test.filtered && !test.only) || test.message === "'only' option not set";
    const focused = tests.find((test) => test.only && test.parent);
    if (focused && tests.some(isHidden)) noteFocus(withPaths((focused.loc && focused.loc.file) || process.argv[1]));
  });
}

if (!startedByATest() && require('worker_threads').isMainThread) {
  if (nodeMayHonourFocus()) watchNodeFocus();
  // With this flag node compares no snapshot, and without it writes none.
  if (process.execArgv.includes('--test-update-snapshots')) {
    process.on('exit', () => note('snapshot', { place: process.argv[1] }));
  }
  if (process.env.NODE_TEST_CONTEXT === 'child-v8') followNodeTests(process.argv[1]);
}
