
// uvu: it has no reporters, and names no test that passes. It announces itself by setting the global UVU_QUEUE, and
// queues each suite as `runner.bind(0, suite, name)`. That call is where hooks of ours are added to the suite.

function uvuFailure(error, file) {
  const fields = failure(traceOf(error), file);
  if (error && typeof error.details === 'string') { // the difference between the values, in colour
    const details = error.details.replace(/\p{Cc}\[\d+m/gu, '');
    fields.message = clip(fields.message + ' ' + details.replace(/\s+/g, ' '));
    fields.text = clip(details + '\n' + fields.text);
  }
  return fields;
}

// Makes one suite report its tests.
function followUvuSuite(session, suite, title) {
  const file = ownFileIn(new Error().stack);
  const identify = (name) => ({ suite: file, name: [title, name].filter(Boolean).join(' ') });
  const tests = suite.only.length > 0 ? suite.only : suite.tests;
  let started = 0;
  let running; // the test that has no result yet

  const finish = (fields) => {
    session.note('result', Object.assign(running || Object.assign(identify('a hook'), { whole: true }), fields));
    running = undefined;
  };
  // uvu itself drops the error of a `before` hook, and exits 0.
  const watched = (step) => async (state) => {
    try {
      await step(state);
    } catch (error) {
      finish(uvuFailure(error, file));
      throw error;
    }
  };

  for (const test of tests) test.handler = watched(test.handler);
  for (const kind of ['before', 'bEach', 'aEach', 'after']) suite[kind] = suite[kind].map(watched);
  suite.bEach.unshift(() => {
    running = identify(tests[started++].name);
    session.note('start', running);
  });
  suite.aEach.push(() => running && finish({ status: 'passed' }));

  if (suite.only.length > 0 && suite.tests.length > 0) noteFocus(file);
  for (let skipped = 0; skipped < suite.skips; skipped++) {
    session.note('result', Object.assign(identify('(a skipped test)'), { status: 'skipped' }));
  }
}

function followUvu() {
  const session = new Session('uvu');
  let unfinished = 0;
  let hasStarted = false;
  let lastError = 'see the output';

  Function.prototype.bind = new Proxy(Function.prototype.bind, {
    apply(bind, target, args) {
      const bound = Reflect.apply(bind, target, args);
      const [self, suite, title] = args;
      if (self !== 0 || !suite || !Array.isArray(suite.bEach)) return bound;
      followUvuSuite(session, suite, title);
      unfinished++;
      return async () => {
        hasStarted = true;
        const totals = await bound();
        unfinished--;
        return totals;
      };
    },
  });

  // Its command prints the error of a file that does not load, and exits.
  console.error = new Proxy(console.error, {
    apply(print, self, args) {
      if (typeof args[0] === 'string') lastError = args[0];
      return Reflect.apply(print, self, args);
    },
  });
  process.on('uncaughtExceptionMonitor', (error) => {
    lastError = traceOf(error);
  });
  process.on('exit', (code) => {
    if (code !== 0 && !hasStarted) {
      session.note('broken', Object.assign({ name: 'loading the tests' }, failure(lastError)));
    }
    if (unfinished === 0) session.end();
  });
}

// Other runners look for leaked globals, so this one is defined only where uvu is installed.
function awaitUvu() {
  try {
    require.resolve('uvu', { paths: [process.cwd(), path.dirname(process.argv[1])] });
  } catch (notInstalled) {
    return;
  }
  Object.defineProperty(globalThis, 'UVU_QUEUE', {
    configurable: true,
    set(queue) {
      delete globalThis.UVU_QUEUE;
      globalThis.UVU_QUEUE = queue;
      if (!startedByATest()) followUvu();
    },
  });
}

if (!startedByATest()) awaitUvu();
