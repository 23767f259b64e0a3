// The start of the script that every node process loads first. The parts for jest, vitest, mocha and
// node:test follow it. results/journal.go describes what they write.
'use strict';
const fs = require('fs');
const path = require('path');
const Module = require('module');

// Tests may replace these.
const { openSync, writeSync } = fs;
const { stringify } = JSON;

const INSIDE = 'FORNAX_TEST_RUNNER';
const KEPT = 32768;

// A runner that a test starts is that test's business.
function startedByATest() {
  return [INSIDE, 'CARGO_MANIFEST_DIR', 'CTEST_INTERACTIVE_DEBUG_MODE'].some((name) => process.env[name]);
}

function settings() {
  try {
    return JSON.parse(fs.readFileSync(path.join(__dirname, 'settings.json'), 'utf8'));
  } catch (absent) {
    return { only: {} };
  }
}

// The pattern in the one word, --flag=PATTERN, that narrows a runner to the chosen tests.
function chosenPattern(runner) {
  const words = settings().only[runner];
  return words && words[0].slice(words[0].indexOf('=') + 1);
}

function clip(text) {
  const whole = String(text || '');
  return whole.length <= 2 * KEPT ? whole : whole.slice(0, KEPT) + '\n' + whole.slice(-KEPT);
}

// What the journal says of a failure, from a stack trace and the file of its test.
function failure(trace, file) {
  const text = String(trace);
  const at = file ? text.indexOf(file + ':') : -1;
  const line = at >= 0 && /^\d+/.exec(text.slice(at + file.length + 1));
  return {
    status: 'failed',
    message: clip(text.split(/\n\s+at /)[0]),
    place: line ? file + ':' + line[0] : '',
    text: clip(text),
  };
}

function traceOf(error) {
  if (!error || typeof error !== 'object') return String(error);
  const stack = String(error.stack || '');
  const message = String(error.message || '');
  return stack.includes(message) ? stack : message + '\n' + stack;
}

// A Session is one runner's work from its beginning to its end.
class Session {
  constructor(runner, { marked = true } = {}) {
    this.id = process.pid + '-' + process.hrtime().join('-');
    this.journal = openSync(path.join(__dirname, 'journal'), 'a');
    process.env[INSIDE] = runner;
    this.note('begin', { runner });
    if (marked) {
      mark('begin');
      process.once('exit', () => mark('end'));
    }
  }

  note(event, fields) {
    writeSync(this.journal, stringify(Object.assign({ session: this.id, event }, fields)) + '\n');
  }

  end() {
    delete process.env[INSIDE];
    this.note('end');
  }
}

function mark(word) {
  try {
    writeSync(2, '# fornax-acquire-exec: ' + word + '\n');
  } catch (full) {
    process.stderr.write('# fornax-acquire-exec: ' + word + '\n');
  }
}

// A script such as `NODE_OPTIONS=--experimental-vm-modules jest` would drop this file. A package manager that may
// run one gets a `node` on its PATH that names the file again.
function outlastNodeOptions() {
  try {
    if (!fs.readFileSync('package.json', 'utf8').includes('NODE_OPTIONS=')) return;
    const quote = (word) => "'" + word.replace(/'/g, "'\\''") + "'";
    const dir = fs.mkdtempSync(path.join(__dirname, 'bin-'));
    const script = `#!/bin/sh\nexec ${quote(process.execPath)} --require ${quote(__filename)} "$@"\n`;
    fs.writeFileSync(path.join(dir, 'node'), script, { mode: 0o700 });
    process.env.PATH = dir + ':' + process.env.PATH;
  } catch (noManifest) {
    // The runner's closing counts are read instead.
  }
}

if (!startedByATest() && /\/(npm|npm-cli\.js|pnpm|pnpm\.cjs)$/.test(process.argv[1] || '')) outlastNodeOptions();

// Each adapter gets the name and the exports of every module that is loaded, and returns the exports.
const adapters = [];

if (!startedByATest()) {
  const load = Module._load;
  Module._load = function (request) {
    return adapters.reduce((loaded, adapt) => adapt(String(request), loaded), load.apply(this, arguments));
  };
}
