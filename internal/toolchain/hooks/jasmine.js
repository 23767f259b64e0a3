
// jasmine: a reporter is added when its runner, the plain or the parallel one, is told to start.

function jasmineReporter(session, runner) {
  const identify = (result) => ({ suite: withPaths(result.filename || ''), name: result.fullName });
  const explain = (result) => {
    const trace = result.failedExpectations.map(traceOf).join('\n');
    return failure(trace, identify(result).suite || ownFileIn(trace));
  };
  const noteFailureOutsideSpecs = (id, result) => {
    if (!result.failedExpectations || result.failedExpectations.length === 0) return;
    session.note('result', Object.assign(id, { whole: true }, explain(result)));
  };
  return {
    reporterCapabilities: { parallel: true },
    specStarted(result) {
      session.note('start', identify(result));
    },
    specDone(result) {
      const fields = { status: 'skipped', message: result.pendingReason || result.notApplicableReason };
      if (typeof result.duration === 'number') fields.seconds = result.duration / 1000;
      if (result.status === 'passed') fields.status = 'passed';
      if (result.status === 'failed') Object.assign(fields, explain(result));
      session.note('result', Object.assign(identify(result), fields));
    },
    suiteDone(result) {
      noteFailureOutsideSpecs(identify(result), result);
    },
    jasmineDone(result) {
      noteFailureOutsideSpecs({ name: 'an error outside any test' }, result);
      if (String(result.incompleteReason).includes('fit()')) noteFocus(...runner.specFiles.map((f) => path.resolve(f)));
      session.end();
    },
  };
}

function adaptJasmine(Runner) {
  const { execute } = Runner.prototype;
  Runner.prototype.execute = async function (files, filter) {
    if (startedByATest()) return execute.call(this, files, filter);
    const session = new Session('jasmine');
    this.addReporter(jasmineReporter(session, this));
    const { seed } = settings();
    try {
      if (seed && this.env) this.env.configure({ random: true, seed }); // the parallel runner has no order
      return await execute.call(this, files, chosenPattern('jasmine') || filter);
    } catch (error) {
      session.note('broken', Object.assign({ name: 'loading the tests' }, failure(traceOf(error))));
      throw error;
    }
  };
}

const adaptedJasmines = new WeakSet();

adapters.push((request, loaded) => {
  const methods = /jasmine|parallel_runner/.test(request) && typeof loaded === 'function' && loaded.prototype;
  if (methods && methods.execute && methods.loadConfigFile && !adaptedJasmines.has(loaded)) {
    adaptedJasmines.add(loaded);
    adaptJasmine(loaded);
  }
  return loaded;
});
