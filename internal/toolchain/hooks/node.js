// The start of the script that every node process loads first. A part for each runner follows it.
// results/journal.go describes what they write.
'use strict';
const fs = require('fs');
const path = require('path');
const Module = require('module');
const url = require('url');

// Tests may replace these.
const { openSync, readFileSync, writeSync } = fs;
const { stringify } = JSON;

const INSIDE = 'FORNAX_TEST_RUNNER';
const KEPT = 32768;
const EXPECTED_FAILURE = 'expected failure';

// A runner that a test starts is that test's business.
function startedByATest() {
  const outerRunners = [INSIDE, 'CARGO_MANIFEST_DIR', 'CTEST_INTERACTIVE_DEBUG_MODE', 'MESON_TEST_ITERATION'];
  return outerRunners.some((name) => process.env[name]);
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

// Node names an ES module by its URL.
function withPaths(text) {
  return text.replace(/file:\/\/[^\s:)]+/g, (address) => {
    try {
      return url.fileURLToPath(address);
    } catch (malformed) {
      return address;
    }
  });
}

// The first file in a stack trace that is the project's own, or ''.
function ownFileIn(trace) {
  const lines = withPaths(String(trace)).split('\n');
  const frames = lines.map((line) => /^\s+at (?:.*? \(|async )?(.*):\d+:\d+/.exec(line));
  const own = frames.find((frame) => frame && frame[1] !== __filename && !/^node:|node_modules\//.test(frame[1]));
  return own ? own[1] : '';
}

// What the journal says of a failure, from a stack trace and the file of its test.
function failure(trace, file) {
  const text = withPaths(String(trace));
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

// The place of the first line in these files that looks like a focus, or ''.
function findFocus(files) {
  const focus = /^(?!\s*(\/\/|\/?\*)).*(\.only\b|\bonly: *true|(^|[^.\w])(fit|fdescribe)\s*[(.])/;
  for (const file of files) {
    try {
      const at = readFileSync(file, 'utf8').split('\n').findIndex((line) => focus.test(line));
      if (at >= 0) return file + ':' + (at + 1);
    } catch (unreadable) {
      // The next file may have it.
    }
  }
  return '';
}

let journal;

function note(event, fields) {
  journal = journal || openSync(path.join(__dirname, 'journal'), 'a');
  writeSync(journal, stringify(Object.assign({ event }, fields)) + '\n');
}

// Says that a focus in one of these files hides other tests. Runners know that there is one, but not its line.
function noteFocus(...files) {
  note('focus', { place: findFocus(files) || (files.length === 1 ? files[0] : '') });
}

// A Session is one runner's work from its beginning to its end.
class Session {
  constructor(runner, { marked = true } = {}) {
    this.id = process.pid + '-' + process.hrtime().join('-');
    process.env[INSIDE] = runner;
    this.note('begin', { runner });
    if (marked) {
      mark('begin');
      process.once('exit', () => mark('end'));
    }
  }

  note(event, fields) {
    note(event, Object.assign({ session: this.id }, fields));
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

// Adds flags to the command line of a runner that has yet to read it.
function addFlags(flags) {
  const dashes = process.argv.indexOf('--');
  process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...flags);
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
    // yarn puts a `node` of its own before ours, which starts this program.
    if (/\/yarn[^/]*$/.test(process.argv[1])) process.execPath = path.join(dir, 'node');
  } catch (noManifest) {
    // The runner's closing counts are read instead.
  }
}

if (!startedByATest() && /\/(npm|npm-cli|pnpm|yarn|yarnpkg)(\.[cm]?js)?$/.test(process.argv[1] || '')) {
  outlastNodeOptions();
}

// Each adapter gets the name and the exports of every module that is loaded, and returns the exports.
const adapters = [];

// jest's workers need their adapter too.
if (!startedByATest() || process.env[INSIDE] === 'jest') {
  const load = Module._load;
  Module._load = function (request) {
    return adapters.reduce((loaded, adapt) => adapt(String(request), loaded), load.apply(this, arguments));
  };
}
