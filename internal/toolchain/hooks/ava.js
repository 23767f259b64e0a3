
// ava: it has no way to add a reporter, so the events that its RunStatus gets from the workers are copied.

// The events that fail a run and are no test's result.
const AVA_TROUBLE = [
  'hook-failed', 'internal-error', 'line-number-selection-error', 'missing-ava-import', 'process-exit',
  'shared-worker-error', 'timeout', 'uncaught-exception', 'unhandled-rejection', 'worker-failed',
];

function avaFailure({ type, err, testFile }) {
  if (!err) return failure('ava reports ' + type);
  const details = (err.formattedDetails || err.values || []).map((part) => part.label + '\n' + part.formatted);
  const summary = [err.message, err.formattedError || err.formatted].concat(details).filter(Boolean).join('\n');
  const fields = failure(summary + '\n' + (err.stack || ''), testFile);
  fields.message = clip(summary.replace(/\s+/g, ' '));
  if (err.source && err.source.line) fields.place = withPaths(err.source.file) + ':' + err.source.line;
  return fields;
}

function followAva(session, RunStatus) {
  const failedFiles = new Set();

  const copy = (event, fileStats) => {
    const { type, testFile } = event;
    const test = { suite: testFile, name: event.title };
    const result = (fields) => session.note('result', Object.assign({ seconds: event.duration / 1000 }, test, fields));
    if (type === 'selected-test' && (event.skip || event.todo)) {
      result({ status: 'skipped', message: event.todo ? 'todo' : '' });
    } else if (type === 'selected-test') {
      session.note('start', test);
    } else if (type === 'test-passed') {
      result(event.knownFailing ? { status: 'skipped', message: EXPECTED_FAILURE } : { status: 'passed' });
    } else if (type === 'test-failed') {
      result(avaFailure(event));
    } else if (type === 'touched-files' && (event.files.changedFiles || event.files).length > 0) {
      note('snapshot', { place: testFile });
    } else if (AVA_TROUBLE.includes(type) && !failedFiles.has(testFile)) {
      failedFiles.add(testFile); // the rest of a file's trouble follows from the first
      const didNotLoad = fileStats && fileStats.selectedTests === 0;
      const id = testFile ? test : { name: 'an error outside any test' };
      session.note(didNotLoad ? 'broken' : 'result', Object.assign(id, { whole: true }, avaFailure(event)));
    }
  };

  const { emitStateChange, suggestExitCode } = RunStatus.prototype;
  RunStatus.prototype.emitStateChange = function (event) {
    copy(event, this.stats.byFile.get(event.testFile));
    return emitStateChange.call(this, event);
  };
  RunStatus.prototype.suggestExitCode = function (circumstances) {
    for (const [file, stats] of this.stats.byFile) {
      const isNarrowed = stats.selectedTests > 0 && stats.selectedTests < stats.declaredTests;
      if (isNarrowed && !circumstances.matching && !stats.selectingLines) noteFocus(file);
    }
    if (this.stats.remainingTests === 0) session.end();
    return suggestExitCode.call(this, circumstances);
  };
}

function adaptAva() {
  if (process.argv.slice(2).some((word) => /^(--help|--version|reset-cache)$/.test(word))) return;
  const top = fs.realpathSync(process.argv[1]).replace(/\/(entrypoints\/)?cli\.m?js$/, '');
  const file = path.join(top, 'lib', 'run-status.js');
  if (!fs.existsSync(file)) return;
  const session = new Session('ava');
  addFlags(settings().only.ava || []);
  const importModule = new Function('address', 'return import(address)'); // an old node cannot parse it
  // ava imports the module later than this, so no event is missed.
  process.nextTick(async () => followAva(session, (await importModule(url.pathToFileURL(file).href)).default));
}

if (!startedByATest() && /\/(\.?bin\/ava|ava\/(entrypoints\/)?cli\.m?js)$/.test(process.argv[1] || '')) adaptAva();
