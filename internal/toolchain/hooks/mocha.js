
// mocha: the events of its runner are copied, whatever reporter it has.

function mochaSuites(suite) {
  return [suite].concat(...suite.suites.map(mochaSuites));
}

function countRunnableTests(root) {
  return mochaSuites(root).reduce((sum, suite) => sum + suite.tests.filter((test) => !test.isPending()).length, 0);
}

// mocha refuses a focus with --forbid-only or --parallel.
function isForbiddenFocus(error) {
  return Boolean(error) && error.code === 'ERR_MOCHA_FORBIDDEN_EXCLUSIVITY';
}

function adaptMocha(Mocha) {
  let session;
  let outermost; // a test may make a runner of its own
  let dryRun = false;

  const begin = (mocha) => {
    if (session || startedByATest()) return;
    session = new Session('mocha');
    dryRun = Boolean(mocha.options.dryRun);
    const pattern = chosenPattern('mocha');
    if (pattern) mocha.grep(new RegExp(pattern));
  };

  const { loadFilesAsync, run } = Mocha.prototype;
  Mocha.prototype.loadFilesAsync = function () {
    begin(this);
    return loadFilesAsync.apply(this, arguments).catch((error) => {
      if (session && isForbiddenFocus(error)) {
        noteFocus(ownFileIn(error.stack));
      } else if (session && !outermost) {
        session.note('broken', Object.assign({ name: 'loading the tests' }, failure(traceOf(error))));
      }
      throw error;
    });
  };
  Mocha.prototype.run = function () {
    begin(this);
    return run.apply(this, arguments);
  };

  const { filterOnly } = Mocha.Suite.prototype;
  Mocha.Suite.prototype.filterOnly = function () {
    if (!this.root || !session || outermost) return filterOnly.call(this);
    const focused = [].concat(...mochaSuites(this).map((suite) => suite._onlyTests.concat(suite._onlySuites)));
    const before = countRunnableTests(this);
    const hasTests = filterOnly.call(this);
    if (countRunnableTests(this) < before) noteFocus(focused[0].file);
    return hasTests;
  };

  const copy = (event, test, error) => {
    if (isForbiddenFocus(error)) return noteFocus(ownFileIn(error.stack));
    const fields = { suite: test.file || (test.parent && test.parent.file) || '', name: test.fullTitle() };
    if (event === 'test') return session.note('start', fields);
    fields.again = typeof test.currentRetry === 'function' && test.currentRetry() > 0;
    fields.status = event === 'pass' && !dryRun ? 'passed' : 'skipped';
    if (event === 'pass' && dryRun) fields.message = 'dry run';
    fields.whole = test.type === 'hook';
    if (typeof test.duration === 'number') fields.seconds = test.duration / 1000;
    if (event === 'fail' || event === 'retry') Object.assign(fields, failure(traceOf(error), fields.suite));
    return session.note('result', fields);
  };

  const { emit } = Mocha.Runner.prototype;
  Mocha.Runner.prototype.emit = function (event, test, error) {
    if (event === 'start' && session && !outermost) outermost = this;
    if (this === outermost && ['test', 'pass', 'fail', 'pending', 'retry'].includes(event)) copy(event, test, error);
    if (this === outermost && event === 'end') {
      session.end();
      session = undefined;
      outermost = undefined;
    }
    return emit.apply(this, arguments);
  };
}

const adaptedMochas = new WeakSet();

adapters.push((request, loaded) => {
  const isMocha = request.includes('mocha') && typeof loaded === 'function' && loaded.Runner && loaded.prototype.run;
  if (isMocha && !adaptedMochas.has(loaded)) {
    adaptedMochas.add(loaded);
    adaptMocha(loaded);
  }
  return loaded;
});
