
// vitest: a reporter is added to its command line.

let vitestSession;

// Before version 5, vitest tells of a focus only by refusing it, as it does by default where CI is set.
function isRefusedFocus(task) {
  const errors = (task.result && task.result.errors) || [];
  return errors.some((error) => String(error.message).startsWith('[Vitest] Unexpected .only modifier'));
}

class VitestReporter {
  onInit(vitest) {
    this.state = vitest.state;
    this.session = vitestSession;
    this.started = new Set();
    this.reported = new Set();
    const { add } = vitest.snapshot;
    vitest.snapshot.add = function (result) {
      if (result.added + result.updated > 0) note('snapshot', { place: result.filepath });
      return add.call(this, result);
    };
  }

  onTaskUpdate(packs) {
    for (const [id] of packs) {
      const task = this.state.idMap.get(id);
      if (!task || task.type === 'suite' || !task.result) continue;
      if (task.result.duration !== undefined) {
        this.report(task);
      } else if (task.result.state === 'run' && !this.started.has(id)) {
        this.started.add(id);
        this.session.note('start', this.identify(task));
      }
    }
  }

  identify(task) {
    const names = [];
    for (let at = task; at && !at.filepath; at = at.suite) {
      if (at.name) names.unshift(at.name);
    }
    const file = task.file || task;
    const project = file.projectName ? ' [' + file.projectName + ']' : '';
    return { suite: file.filepath + project, name: names.join(' '), selector: names.join(' > ') };
  }

  explain(task) {
    return failure((task.result.errors || []).map(traceOf).join('\n'), (task.file || task).filepath);
  }

  report(task) {
    if (this.reported.has(task.id)) return;
    this.reported.add(task.id);
    const test = this.identify(task);
    const result = (!isRefusedFocus(task) && task.result) || {};
    const retries = result.retryCount || 0;
    for (let tried = 0; tried < retries; tried++) {
      this.session.note('result', Object.assign({ again: tried > 0 }, test, this.explain(task)));
    }
    const fields = { again: retries > 0, status: 'skipped', message: task.mode === 'todo' ? 'todo' : result.note };
    if (result.state === 'pass' && !task.fails) fields.status = 'passed';
    if (result.state === 'pass' && task.fails) fields.message = EXPECTED_FAILURE;
    if (result.duration !== undefined) fields.seconds = result.duration / 1000;
    if (result.state === 'fail') Object.assign(fields, this.explain(task));
    this.session.note('result', Object.assign(test, fields));
  }

  // Reports what is left of a file, a suite or a test, and returns whether all of it ended.
  finish(task) {
    const state = task.result ? task.result.state : task.mode;
    if (isRefusedFocus(task)) noteFocus(task.file.filepath);
    if (task.type !== 'suite') {
      if (state === 'run' || state === 'queued') return false;
      this.report(task);
      return true;
    }
    if (state === 'fail' && task.result.errors && task.result.errors.length > 0 && !isRefusedFocus(task)) {
      this.session.note(task.filepath ? 'broken' : 'result', Object.assign(this.identify(task), this.explain(task)));
    }
    return task.tasks.map((child) => this.finish(child)).every(Boolean) || state === 'skip' || state === 'todo';
  }

  onTestRunEnd(modules, errors) {
    if (this.ended) return;
    this.ended = true;
    const whole = this.state.getFiles().map((file) => this.finish(file)).every(Boolean);
    for (const error of errors || []) {
      this.session.note('broken', Object.assign({ name: 'an error outside any test' }, failure(traceOf(error))));
    }
    if (whole) this.session.end();
  }

  onFinished(files, errors) {
    this.onTestRunEnd(files, errors);
  }
}

function addVitestReporter() {
  const words = process.argv.slice(2);
  const runsNoTests =
    ['list', 'bench', 'init'].includes(words[0]) || words.some((word) => /^(-[hv]|--help|--version)$/.test(word));
  const { only, ownReports, seed } = settings();
  const named = words.some((word) => word.startsWith('--reporter'));
  if (runsNoTests) return;
  process.argv = process.argv.filter((word) => !/^--(no-)?allow-?only(=|$)/i.test(word));
  addFlags(['--allowOnly=false']);
  if (seed) {
    process.argv = process.argv.filter((word) => !/^--sequence\.(seed=|shuffle)/.test(word));
    addFlags(['--sequence.shuffle.tests', '--sequence.seed=' + seed]);
  }
  // A reporter on the command line replaces those of the configuration, which may write the user's report.
  if (ownReports && !named) return;
  vitestSession = new Session('vitest');
  globalThis[Symbol.for('fornax.vitest')] = VitestReporter;
  const added = ['--reporter=' + path.join(__dirname, 'node_modules', 'vitest.mjs')].concat(only.vitest || []);
  if (!named) added.unshift('--reporter=default');
  addFlags(added);
}

if (!startedByATest() && /\/vitest(\.mjs)?$/.test(process.argv[1] || '')) addVitestReporter();
